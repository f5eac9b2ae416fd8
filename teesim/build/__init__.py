"""Builds the simulator, firmware and workloads on first use, into a cache keyed by content.

It imports only teesim.common and teesim.settings. See docs/internals/builds.md.

    cache, dependencies    what is kept, and when it is out of date
    units                  compiling in parallel and linking, with either compiler
    native, cross          g++ for this computer; Zig for the simulated one
    guest, runtime         which files make each image of firmware
    declared               the settings, as structs for C and C++
    layouts, dwarf         C's constants and structs, as Python
"""
