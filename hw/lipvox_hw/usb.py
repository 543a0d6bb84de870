"""The boards' USB bridges, as pyserial lists them."""

from serial.tools.list_ports_common import ListPortInfo

#: Vendor and product of the iCEBreaker's and the ULX3S's bridge. Many other devices have the same.
FT2232H, FT231X = (0x0403, 0x6010), (0x0403, 0x6015)


def is_uart(port: ListPortInfo) -> bool:
    if (port.vid, port.pid) != FT2232H:
        return (port.vid, port.pid) == FT231X
    # Only its second channel is the UART. Linux marks that in the location, macOS in the device's name,
    # and Windows in the serial number, if there is one.
    if port.location is None:
        return not str(port.serial_number).endswith("A")
    return (port.location if ":" in port.location else port.device).endswith(("1", "B"))
