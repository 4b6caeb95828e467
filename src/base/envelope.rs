/// The peak of each stretch of a sound, in 16-bit steps. It takes about a two-thousandth of the sound's size.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    peaks: Box<[u16]>,
    loudest: u16,
}

impl Envelope {
    /// Longer than a cycle of the lowest note, so that a steady tone has a steady envelope.
    pub const STRETCH: usize = 2048;

    /// `peak_from` gives the peak of the stretch that starts at a frame. The last one reaches back to be as long as the rest.
    pub fn measure(frames: usize, peak_from: impl FnMut(usize) -> u16) -> Self {
        let starts = (0..frames).step_by(Self::STRETCH).map(|start| start.min(frames.saturating_sub(Self::STRETCH)));
        let peaks: Box<[u16]> = starts.map(peak_from).collect();
        Self { loudest: peaks.iter().copied().max().unwrap_or(0), peaks }
    }

    pub fn peak_of(samples: &[i16]) -> u16 {
        samples.iter().map(|sample| sample.unsigned_abs()).fold(0, u16::max)
    }

    /// It looks a little ahead, so that it has risen before an attack.
    #[inline]
    pub fn at(&self, frame: usize) -> f32 {
        let first = (frame / Self::STRETCH).min(self.peaks.len().saturating_sub(1));
        self.peaks.iter().skip(first).take(2).copied().max().unwrap_or(0).into()
    }

    pub fn peak(&self) -> f32 {
        self.loudest.into()
    }
}
