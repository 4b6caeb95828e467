//! Reading sample data that is held in memory.

use super::ima::{FSB_BLOCK_BYTES, FSB_BLOCK_FRAMES, ImaChannel, TOGETHER};
use crate::base::{Sample, SampleData};

/// Fills `out` with one channel of `sample` from `frame` on, whatever form it is held in.
pub fn copy_frames(sample: &Sample, channel: usize, frame: usize, mut out: &mut [i16]) {
    let channels = sample.channels;
    match &sample.data {
        SampleData::Planar(samples) => out.copy_from_slice(&samples[channel * sample.frames + frame..][..out.len()]),
        SampleData::Bytes(bytes) => {
            let frames = bytes[frame * channels..].chunks_exact(channels);
            out.iter_mut().zip(frames).for_each(|(out, frame)| *out = i16::from(frame[channel] as i8) << 8);
        }
        SampleData::Ima(bytes, layout) => {
            let (lane, block_bytes) = (ImaChannel { layout: *layout, channel, channels }, FSB_BLOCK_BYTES * channels);
            let mut groups = bytes[frame / FSB_BLOCK_FRAMES * block_bytes..].chunks(TOGETHER * block_bytes);
            let (mut skip, mut decoded) = (frame % FSB_BLOCK_FRAMES, [[0; FSB_BLOCK_FRAMES]; TOGETHER]);
            while let Some(blocks) = groups.next().filter(|_| !out.is_empty()) {
                lane.decode_together(blocks, &mut decoded);
                let (now, later) = out.split_at_mut(out.len().min(TOGETHER * FSB_BLOCK_FRAMES - skip));
                now.copy_from_slice(&decoded.as_flattened()[skip..][..now.len()]);
                (out, skip) = (later, 0);
            }
        }
    }
}
