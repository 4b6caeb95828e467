//! Decoding MPEG frames.

use super::frames::{Expected, MpegForm, MpegFrame, next_frame};
use crate::base::{Result, bail};
use crate::formats::counted::{Counted, PacketSource, SeekPoint};
use crate::formats::packet_decoder::PacketDecoder;
use crate::formats::scanner::Scanner;
use crate::formats::{Codec, SoundInfo};
use crate::vfs::ReadSeek;
use std::ops::Range;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP1, CODEC_ID_MP2, CODEC_ID_MP3};

pub struct MpegPackets {
    file: Scanner,
    end: u64,
    form: MpegForm,
    expected: Expected,
    decoder: PacketDecoder,
    /// The frame that was read last.
    frame: Range<u64>,
}

pub fn open(reader: Box<dyn ReadSeek>, sound: &SoundInfo) -> Result<Counted<MpegPackets>> {
    let mut file = Scanner::new(reader);
    let (form, expected, lead_in) = if let Codec::Mpeg { form, lead_in } = sound.codec {
        (form, Expected::Next(form), lead_in)
    } else {
        let first = next_frame(&mut file, sound.data.clone(), Expected::Padded(None))?;
        let Some(MpegFrame { form, .. }) = first else { bail!("its MPEG data has no frames") };
        (form, Expected::Padded(Some(form)), 0)
    };
    let codec = [CODEC_ID_MP1, CODEC_ID_MP2, CODEC_ID_MP3][usize::from(form.layer) - 1];
    let decoder = PacketDecoder::new(&PacketDecoder::parameters(codec, sound), sound.channels)?;
    let packets = MpegPackets { file, end: sound.data.end, form, expected, decoder, frame: 0..0 };
    Ok(Counted::new(packets, SeekPoint { cursor: sound.data.start, frame: -i64::from(lead_in) }, sound.channels))
}

impl PacketSource for MpegPackets {
    type Cursor = u64;

    fn step(&mut self, mark: &mut SeekPoint<u64>) -> Result<bool> {
        let Some(frame) = next_frame(&mut self.file, mark.cursor..self.end, self.expected)? else { return Ok(false) };
        mark.cursor = frame.data.end;
        mark.frame += self.form.frames() as i64;
        self.frame = frame.data;
        Ok(true)
    }

    fn decode(&mut self, out: &mut Vec<f32>) -> Result<()> {
        self.decoder.decode(self.file.peek(self.frame.clone(), usize::MAX)?, self.form.frames() as usize, out)
    }

    fn reset(&mut self) {
        self.decoder.reset();
    }

    /// The filter banks need three frames. Layer III's data may start 511 bytes earlier, or 255 after MPEG-1, and its
    /// smallest frames hold 58 and 3 bytes.
    fn pre_roll(&self) -> u64 {
        let borrowed_from = match self.form.layer {
            3 if self.form.is_version_1() => 9,
            3 => 85,
            _ => 0,
        };
        (3 + borrowed_from) * self.form.frames()
    }
}
