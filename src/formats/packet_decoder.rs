//! Symphonia's codecs, for the packets that Hark's own readers find: MPEG, FLAC, G.711 and two kinds of ADPCM.

use super::SoundInfo;
use crate::base::{Error, Result, ensure};
use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, well_known};
use symphonia::core::errors::Error as LibraryError;
use symphonia::core::packet::PacketRef;
use symphonia::core::units::{Duration, Timestamp};

/// MPEG files often have a frame or two of rubbish, from tags or from being cut. Each such frame is silent.
const MAX_BAD_MPEG_FRAMES: u32 = 4;

/// One of symphonia's codecs, giving interleaved floats.
pub struct PacketDecoder {
    inner: Box<dyn AudioDecoder>,
    channels: usize,
    bad_frames_left: u32,
}

impl PacketDecoder {
    pub fn parameters(codec: AudioCodecId, sound: &SoundInfo) -> AudioCodecParameters {
        let mut parameters = AudioCodecParameters::new();
        let channels = Channels::Discrete(sound.channels as u16);
        parameters.for_codec(codec).with_sample_rate(sound.rate).with_channels(channels);
        parameters
    }

    pub fn new(parameters: &AudioCodecParameters, channels: usize) -> Result<Self> {
        let inner = symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default())?;
        let mut decoder = Self { inner, channels, bad_frames_left: 0 };
        decoder.reset();
        Ok(decoder)
    }

    pub fn reset(&mut self) {
        self.inner.reset();
        let mpeg = [well_known::CODEC_ID_MP1, well_known::CODEC_ID_MP2, well_known::CODEC_ID_MP3];
        self.bad_frames_left = if mpeg.contains(&self.inner.codec_params().codec) { MAX_BAD_MPEG_FRAMES } else { 0 };
    }

    /// Puts the packet's frames in the empty `out`. MPEG and ADPCM need to be told how many `frames` it holds.
    pub fn decode(&mut self, bytes: &[u8], frames: usize, out: &mut Vec<f32>) -> Result<()> {
        match self.inner.decode_ref(&PacketRef::new(0, Timestamp::new(0), Duration::new(frames as u64), bytes)) {
            Ok(audio) => {
                let channels = audio.spec().channels().count();
                ensure!(
                    channels == self.channels,
                    "it has {channels} channels where its header says {}",
                    self.channels
                );
                audio.copy_to_vec_interleaved(out);
            }
            Err(_) if self.bad_frames_left > 0 => {
                self.bad_frames_left -= 1;
                out.resize(frames * self.channels, 0.0);
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

impl From<LibraryError> for Error {
    fn from(error: LibraryError) -> Self {
        Self::new(format!("cannot decode it: {error}"))
    }
}
