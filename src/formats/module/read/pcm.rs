//! Sample data with a fixed number of bits a frame.

#[derive(Clone, Copy, Default)]
pub struct Pcm {
    /// 16 bits, the low byte first.
    pub wide: bool,
    /// The whole left channel, then the whole right one.
    pub stereo: bool,
    pub unsigned: bool,
    /// Each value is the change from the one before.
    pub delta: bool,
}

impl Pcm {
    /// Files are often cut short in their last sample, so it takes as many of the `frames` as `data` has.
    pub fn planes(self, data: &[u8], frames: usize) -> Vec<Box<[i16]>> {
        let (width, channels) = (1 + usize::from(self.wide), 1 + usize::from(self.stereo));
        let bytes = width * frames.min(data.len() / (width * channels));
        (0..channels).map(|channel| self.plane(&data[channel * bytes..][..bytes])).collect()
    }

    fn plane(self, data: &[u8]) -> Box<[i16]> {
        let mut last = 0i16;
        let value = |bytes: &[u8]| {
            let value = i16::from_le_bytes(if self.wide { [bytes[0], bytes[1]] } else { [0, bytes[0]] });
            last = if self.delta { last.wrapping_add(value) } else { value };
            if self.unsigned { last ^ i16::MIN } else { last }
        };
        data.chunks_exact(1 + usize::from(self.wide)).map(value).collect()
    }
}

/// ModPlug's coding of mono samples: a table of 16 steps, then four bits a frame that each choose one.
pub fn adpcm(data: &[u8], frames: usize) -> Vec<Box<[i16]>> {
    let Some((table, codes)) = data.split_first_chunk::<16>() else { return Vec::new() };
    let codes = codes.iter().flat_map(|byte| [byte & 15, byte >> 4]).take(frames);
    let steps: Vec<_> = codes.map(|code| table[usize::from(code)]).collect();
    Pcm { delta: true, ..Pcm::default() }.planes(&steps, frames)
}
