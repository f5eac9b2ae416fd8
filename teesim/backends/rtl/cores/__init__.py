"""One module for each core, named as its preset is. It offers a `CORE`."""
