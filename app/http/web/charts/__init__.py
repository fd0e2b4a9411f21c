"""The data of the charts. The modules in static/ draw them, but for sparklines, which are plain SVG."""
