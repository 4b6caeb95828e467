"""Reads one sample of a bank with vgmstream: read_bank.py BANK NUMBER OUT.raw

Prints its rate, channels, frames and loop, and writes its 16-bit frames.
"""

import ctypes
import sys

# pyvgmstream needs these, but does not link them.
for library in ("libvorbisfile.so.3", "libmpg123.so.0"):
    ctypes.CDLL(library, ctypes.RTLD_GLOBAL)

import pyvgmstream

bank, number, out = sys.argv[1], int(sys.argv[2]), sys.argv[3]
info = pyvgmstream.probe(bank, subsong=number)
print(info.sample_rate, info.channels, info.stream_samples, (info.loop_start, info.loop_end) if info.loop_flag else None)
config = pyvgmstream.DecodeConfig(ignore_loop=True, sample_format=pyvgmstream.SampleFormat.PCM16)
stream = pyvgmstream.open_stream(bank, subsong=number, config=config)
with open(out, "wb") as file:
    file.write(stream.read_pcm16(info.stream_samples))
