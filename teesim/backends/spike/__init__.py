"""The Spike back end. Its C++ is in sim/spike/."""
