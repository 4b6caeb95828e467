//! The voices, the sounds that were not heard, the bus meters and the HDR window.

use super::{Log, pane, tail};
use hark::{Live, Status, VoiceView};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Text};

/// The meters go down to this many dBFS.
const FLOOR: f32 = -60.0;
const METER: usize = 10;
/// The HDR scale, in decibels of loudness.
const LOUDEST: f64 = 150.0;

pub fn draw(frame: &mut Frame, area: Rect, live: &Live, log: &Log, scroll: &mut usize) {
    let mut runtime = live.lock();
    let engine = runtime.engine();
    let (voices, meters, (top, bottom)) =
        (engine.voice_views(*scroll + usize::from(area.height)), engine.meters(), engine.hdr_window());
    drop(engine);
    drop(runtime);

    let misses = log.misses();
    let [upper, lower] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length((misses.len().max(1) as u16 + 1).min(area.height / 3)),
    ])
    .areas(area);
    // The buses' names get the room that they need, up to a quarter of the view.
    let longest = meters.iter().map(|meter| meter.0.chars().count()).max().unwrap_or(0);
    let names = longest.min(usize::from(area.width) / 4).max(8);
    let [list, side] = Layout::horizontal([Constraint::Fill(1), Constraint::Length((names + METER + 5) as u16)])
        .spacing(1)
        .areas(upper);
    let list = pane(frame, list, "Voices: dB, sound, slot, state ");
    *scroll = voices.len().saturating_sub(list.height.into()).min(*scroll);
    frame.render_widget(
        Text::from_iter(voices[*scroll..].iter().map(|voice| voice_line(voice, list.width.into()))),
        list,
    );

    let lower = pane(frame, lower, "Not heard ");
    let width = usize::from(lower.width).saturating_sub(22);
    let missed = misses.iter().map(|miss| {
        let (sound, place) = (tail(&miss.sound, width / 2), tail(&miss.place, width / 2));
        Line::from_iter([
            format!("{:>5}× ", miss.count).into(),
            format!("{:13}", miss.reason).red(),
            format!("{sound:0$} ", width / 2).into(),
            place.dark_gray(),
        ])
    });
    frame.render_widget(Text::from_iter(missed), lower);

    let [buses, window] = Layout::vertical([Constraint::Fill(1), Constraint::Length(2)]).areas(side);
    let (buses, window) =
        (pane(frame, buses, "Buses "), pane(frame, window, format!("HDR {bottom:.0} to {top:.0} dB ")));
    frame.render_widget(Text::from_iter(meters.iter().map(|(name, peak)| meter_line(name, names, *peak))), buses);
    let inside = |cell: u16| (bottom..=top).contains(&(LOUDEST * (f64::from(cell) + 0.5) / f64::from(window.width)));
    frame.render_widget(
        Line::from_iter((0..window.width).map(|cell| if inside(cell) { "█".cyan() } else { "·".dark_gray() })),
        window,
    );
}

fn voice_line(voice: &VoiceView, width: usize) -> Line<'static> {
    let (room, heard) = (width.saturating_sub(29), voice.status == Status::Playing);
    let gain = if voice.gain > -99.0 { format!("{:4} ", voice.gain.round() as i32) } else { "   - ".into() };
    let name = voice.actor.as_ref().map_or(voice.sound.clone(), |actor| format!("{} ({actor})", voice.sound));
    let state = voice.reason.map_or(voice.status.to_string(), |reason| reason.to_string());
    let state = state.fg(if heard {
        Color::Green
    } else if voice.reason.is_some() {
        Color::Red
    } else {
        Color::Yellow
    });
    Line::from_iter([
        gain.into(),
        format!("{:room$} {:10}", tail(&name, room), voice.slot.unwrap_or("-")).into(),
        state,
    ])
}

fn meter_line(name: &str, width: usize, peak: f32) -> Line<'static> {
    let lit = ((1.0 - peak / FLOOR).clamp(0.0, 1.0) * METER as f32).ceil() as usize;
    let colour = if peak > -1.0 {
        Color::Red
    } else if peak > -9.0 {
        Color::Yellow
    } else {
        Color::Green
    };
    let figure = if peak > FLOOR { format!("{:4}", peak.round() as i32) } else { String::new() };
    Line::from_iter([
        format!("{:width$} ", tail(name, width)).into(),
        "█".repeat(lit).fg(colour),
        "·".repeat(METER - lit).dark_gray(),
        figure.into(),
    ])
}
