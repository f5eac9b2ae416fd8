"""What every other package needs: errors, reading and writing files, ELF, progress bars.

It imports nothing else of teesim.
"""
