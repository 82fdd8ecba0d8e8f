grow = None
