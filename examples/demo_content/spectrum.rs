//! Convolution and resampling, by FFT.

use crate::signal::{Signal, ease};
use realfft::{RealFftPlanner, num_complex::Complex64};

pub fn convolve(signal: &Signal, response: &Signal) -> Signal {
    let frames = signal.0.len() + response.0.len();
    let size = frames.next_power_of_two();
    let product = forward(signal, size).into_iter().zip(forward(response, size)).map(|(a, b)| a * b);
    let mut result = inverse(product.collect(), size);
    result.0.truncate(frames);
    result
}

/// Takes the signal as one lap of a loop and gives that lap in fewer `frames`, without DC or aliasing.
pub fn resample(signal: &Signal, frames: usize) -> Vec<f64> {
    let mut bins = forward(signal, signal.0.len());
    let nyquist = frames / 2;
    bins.truncate(nyquist + 1);
    for (index, bin) in bins.iter_mut().enumerate() {
        // A wide edge keeps the ringing around a transient short.
        *bin *= ease((1.0 - index as f64 / nyquist as f64) / 0.2);
    }
    bins[0] = Complex64::ZERO;
    inverse(bins, frames).0
}

fn forward(signal: &Signal, size: usize) -> Vec<Complex64> {
    let fft = RealFftPlanner::new().plan_fft_forward(size);
    let (mut samples, mut bins) = (signal.0.clone(), fft.make_output_vec());
    samples.resize(size, 0.0);
    fft.process(&mut samples, &mut bins).expect("the buffers have the plan's sizes");
    bins
}

fn inverse(mut bins: Vec<Complex64>, size: usize) -> Signal {
    let fft = RealFftPlanner::new().plan_fft_inverse(size);
    let mut samples = fft.make_output_vec();
    fft.process(&mut bins, &mut samples).expect("the bins are those of a real signal");
    Signal(samples).shape(|_| 1.0 / size as f64)
}
