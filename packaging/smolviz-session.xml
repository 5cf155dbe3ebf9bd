<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-smolviz-session">
    <comment>smolviz session</comment>
    <icon name="smolviz"/>
    <glob pattern="*.smolviz"/>
  </mime-type>
</mime-info>
