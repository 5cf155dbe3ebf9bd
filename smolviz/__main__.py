import sys

from smolviz.cli import main

sys.exit(main())
