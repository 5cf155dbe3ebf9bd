"""The Windows desktop, for watching smolviz from outside as `Screen` does on Linux."""

import ctypes
import time
from ctypes import byref, wintypes

import numpy as np

from tests.screen import Watcher

_user, _gdi = ctypes.WinDLL("user32"), ctypes.WinDLL("gdi32")
_KEYS = {"ctrl": 0x11, "alt": 0x12, "Return": 0x0D, "Right": 0x27, "F1": 0x70}
_EXTENDED, _RELEASE = 1, 2
_COPY = 0x00CC0020
_Handle = wintypes.HANDLE
for _function in (_user.GetDC, _gdi.CreateCompatibleDC, _gdi.CreateCompatibleBitmap):
    _function.restype = _Handle


class Desktop(Watcher):
    """It sees the front window of the process that it follows."""

    def __init__(self):
        _user.SetProcessDPIAware()
        self.environment = {"QT_ENABLE_HIGHDPI_SCALING": "0"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def follow(self, process):
        self._pid = process.pid

    def _window(self):
        found = []

        @ctypes.WINFUNCTYPE(wintypes.BOOL, _Handle, wintypes.LPARAM)
        def note(handle, _):
            window, owner = _Handle(handle), wintypes.DWORD()
            _user.GetWindowThreadProcessId(window, byref(owner))
            if owner.value == self._pid and _user.IsWindowVisible(window):
                found.extend([window] * bool(_user.GetWindowTextLengthW(window)))
            return True

        _user.EnumWindows(note, 0)
        return found[0] if found else None

    @property
    def title(self):
        text = ctypes.create_unicode_buffer(500)
        _user.GetWindowTextW(self._window(), text, len(text))
        return text.value

    @property
    def pixels(self):
        """What lies within the window's frame, at 1440x900."""
        time.sleep(0.1)  # Copying the screen without a pause would starve the window.
        pixels = np.zeros((900, 1440), np.uint32)
        if window := self._window():
            (height, width), corner = pixels.shape, wintypes.POINT()
            _user.ClientToScreen(window, byref(corner))
            screen = _Handle(_user.GetDC(None))
            copy = _Handle(_gdi.CreateCompatibleDC(screen))
            bitmap = _Handle(_gdi.CreateCompatibleBitmap(screen, width, height))
            _gdi.SelectObject(copy, bitmap)
            _gdi.BitBlt(copy, 0, 0, width, height, screen, corner.x, corner.y, _COPY)
            _gdi.DeleteDC(copy)
            # A BITMAPINFOHEADER: the top row first, one plane, 32 bits a pixel.
            header = (ctypes.c_int32 * 10)(40, width, -height, 1 | 32 << 16)
            _gdi.GetDIBits(
                screen, bitmap, 0, height, ctypes.c_void_p(pixels.ctypes.data), header, 0
            )
            _gdi.DeleteObject(bitmap)
            _user.ReleaseDC(None, screen)
        return pixels

    def keys(self, *keys):
        """Real key presses, named as xdotool names them."""
        window = self._window()
        _user.SetForegroundWindow(window)
        time.sleep(0.2)
        assert _user.GetForegroundWindow() == window.value, "another program would get the keys"
        for chord in keys:
            names = chord.split("+")
            for flags, order in ((0, names), (_RELEASE, names[::-1])):
                for name in order:
                    code = _KEYS.get(name) or ord(name.upper())
                    scan = _user.MapVirtualKeyW(code, 0)
                    _user.keybd_event(code, scan, flags | _EXTENDED * (name == "Right"), None)
                    time.sleep(0.03)
