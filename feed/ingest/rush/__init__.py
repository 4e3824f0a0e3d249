"""A second process that does the writing while events come in a rush.

Python runs one thread at a time, so the writer thread would take turns with reading requests and rendering
pages. The process starts when the rate calls for it and ends when it no longer does, so a quiet server
pays nothing for it. Until it is ready, and if it dies, the writer thread does the work.
"""
