//! Writes as much of the Impulse Tracker format as the demo needs.

pub const ROWS: usize = 64;
pub const NOTE_OFF: u8 = 255;

#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// 60 is middle C.
    pub note: Option<u8>,
    /// From 1.
    pub instrument: Option<u8>,
    /// Out of 64.
    pub volume: Option<u8>,
    /// Its letter and its value.
    pub effect: Option<(u8, u8)>,
}

/// An instrument and its one sample.
#[derive(Default)]
pub struct Instrument {
    pub name: &'static str,
    /// From -1 to 1.
    pub wave: Vec<f64>,
    /// Frames a second at middle C.
    pub rate: u32,
    /// The loop runs from here to the end.
    pub loop_start: Option<usize>,
    /// Ticks, and volumes out of 64. The last volume is 0.
    pub envelope: &'static [(u16, u8)],
    /// The point of the envelope at which a note waits to be released.
    pub sustain: Option<u8>,
    /// Speed, depth and sweep.
    pub vibrato: [u8; 3],
}

pub struct Module {
    pub title: &'static str,
    pub speed: u8,
    pub tempo: u8,
    /// Out of 128.
    pub mix_volume: u8,
    /// For each channel, from 0 at the left to 64.
    pub pans: Vec<u8>,
    pub orders: Vec<u8>,
    pub instruments: Vec<Instrument>,
    /// [`ROWS`] for each pattern, and a cell for each channel in each.
    pub rows: Vec<Vec<Cell>>,
}

impl Module {
    pub fn to_bytes(&self) -> Vec<u8> {
        let (instruments, patterns) = (self.instruments.len(), self.rows.len() / ROWS);
        let mut file = record(192, b"IMPM", 4, self.title);
        // The flags are stereo, instruments and linear slides.
        let words = [self.orders.len() + 1, instruments, instruments, patterns, 0x214, 0x214, 0b1101];
        put(&mut file, 32, words.map(|word| (word as u16).to_le_bytes()).as_flattened());
        put(&mut file, 48, &[128, self.mix_volume, self.speed, self.tempo, 128]);
        put(&mut file, 64, [[128 + 32; 64], [64; 64]].as_flattened());
        put(&mut file, 64, &self.pans);
        file.extend(self.orders.iter().chain(&[255]));

        let mut slot = file.len();
        file.resize(slot + 4 * (2 * instruments + patterns), 0);
        let mut next_part = |file: &mut Vec<u8>| {
            let offset = file.len();
            put(file, slot, &(offset as u32).to_le_bytes());
            slot += 4;
            offset
        };
        for (number, instrument) in (1..).zip(&self.instruments) {
            next_part(&mut file);
            file.extend(instrument.header(number));
        }
        for instrument in &self.instruments {
            let offset = next_part(&mut file);
            file.extend(instrument.sample(offset));
        }
        for rows in self.rows.chunks(ROWS) {
            next_part(&mut file);
            file.extend(pattern(rows));
        }
        file
    }
}

impl Instrument {
    fn header(&self, sample: u8) -> Vec<u8> {
        let mut header = record(554, b"IMPI", 32, self.name);
        // A new note releases a sustained one, and lets any other ring on.
        header[17] = if self.sustain.is_some() { 2 } else { 1 };
        // Full volume, and the channel's pan.
        put(&mut header, 23, &[60, 128, 128 + 32]);
        for key in 0..120 {
            put(&mut header, 64 + 2 * usize::from(key), &[key, sample]);
        }
        let flags = u8::from(!self.envelope.is_empty()) | u8::from(self.sustain.is_some()) << 2;
        let sustain = self.sustain.unwrap_or(0);
        put(&mut header, 304, &[flags, self.envelope.len() as u8, 0, 0, sustain, sustain]);
        for (index, &(tick, volume)) in self.envelope.iter().enumerate() {
            header[310 + 3 * index] = volume;
            put(&mut header, 311 + 3 * index, &tick.to_le_bytes());
        }
        header
    }

    /// The header, which will lie at `offset`, and then the wave at full scale in 16 bits.
    fn sample(&self, offset: usize) -> Vec<u8> {
        let mut sample = record(80, b"IMPS", 20, self.name);
        put(&mut sample, 17, &[64, 0b11 | u8::from(self.loop_start.is_some()) << 4, 64]);
        put(&mut sample, 46, &[1, 32]);
        let frames = self.wave.len();
        let numbers = [frames, self.loop_start.unwrap_or(0), frames, self.rate as usize, 0, 0, offset + 80];
        put(&mut sample, 48, numbers.map(|number| (number as u32).to_le_bytes()).as_flattened());
        put(&mut sample, 76, &self.vibrato);
        let peak = self.wave.iter().fold(0.0, |peak, value| value.abs().max(peak));
        sample.extend(self.wave.iter().flat_map(|value| ((value / peak * 32_000.0).round() as i16).to_le_bytes()));
        sample
    }
}

fn pattern(rows: &[Vec<Cell>]) -> Vec<u8> {
    let mut data = vec![0; 8];
    for row in rows {
        for (channel, &Cell { note, instrument, volume, effect }) in (1..).zip(row) {
            let (letter, value) = effect.map(|(letter, value)| (letter - b'A' + 1, value)).unzip();
            let mask =
                (0..).zip([note, instrument, volume, letter]).map(|(bit, field)| u8::from(field.is_some()) << bit);
            if let mask @ 1.. = mask.sum() {
                data.extend([128 | channel, mask]);
                data.extend([note, instrument, volume, letter, value].into_iter().flatten());
            }
        }
        data.push(0);
    }
    let words = [data.len() - 8, rows.len()];
    put(&mut data, 0, words.map(|word| (word as u16).to_le_bytes()).as_flattened());
    data
}

fn record(bytes: usize, magic: &[u8; 4], name_at: usize, name: &str) -> Vec<u8> {
    let mut record = vec![0; bytes];
    put(&mut record, 0, magic);
    put(&mut record, name_at, name.as_bytes());
    record
}

fn put(record: &mut [u8], at: usize, bytes: &[u8]) {
    record[at..][..bytes.len()].copy_from_slice(bytes);
}
