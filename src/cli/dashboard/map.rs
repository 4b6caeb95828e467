//! The world from above, with the listener in the middle.

use super::{pane, tail};
use hark::{Live, Mark, Runtime, Settings};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::canvas::{Canvas, Circle, Context, Line as Stroke};

const MAX_MARKS: usize = 200;
/// With more marks than this, they have no names beside them.
const MAX_NAMED: usize = 30;
const KINDS: [(&str, Color); 5] = [
    ("actor", Color::Green),
    ("zone", Color::LightBlue),
    ("trigger", Color::Yellow),
    ("wall", Color::Gray),
    ("sound", Color::Magenta),
];

pub struct MapView {
    /// World units from the listener to the top of the map.
    range: f64,
}

impl MapView {
    pub fn new(settings: &Settings) -> Self {
        Self { range: 20.0 * settings.units_per_meter }
    }

    /// A move is a line for the console, so that a recording has it.
    pub fn press(&mut self, key: KeyCode, runtime: &mut Runtime) -> hark::Result<()> {
        let step = self.range / 20.0;
        let (x, y, turn): (_, _, f64) = match key {
            KeyCode::Left => (-step, 0.0, 0.0),
            KeyCode::Right => (step, 0.0, 0.0),
            KeyCode::Up => (0.0, step, 0.0),
            KeyCode::Down => (0.0, -step, 0.0),
            KeyCode::Char(',') => (0.0, 0.0, 22.5),
            KeyCode::Char('.') => (0.0, 0.0, -22.5),
            KeyCode::Char(sign @ ('+' | '=' | '-')) => {
                self.range = (self.range * if sign == '-' { 2.0 } else { 0.5 }).clamp(1e-3, 1e9);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let ((sin, cos), who) = (turn.to_radians().sin_cos(), hark::lua_string(runtime.engine().heard_player()));
        runtime.console(&format!(
            "do local who = players.get({who}) local p, f = who:position(), who:get('forward') \
             who:set{{ forward = {{ f.x * {cos} - f.y * {sin}, f.x * {sin} + f.y * {cos}, f.z }} }} \
             who:move_to({{ p.x + {x}, p.y + {y}, p.z }}, 0) end"
        ))
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect, live: &Live) {
        // A cell is about twice as high as it is wide.
        let across = self.range * f64::from(area.width) / f64::from(2 * area.height.saturating_sub(1).max(1));
        let mut runtime = live.lock();
        let engine = runtime.engine();
        let (([x, y], [right, ahead]), marks) = (engine.listener(), engine.marks(across.hypot(self.range), MAX_MARKS));
        drop(engine);
        drop(runtime);

        let legend = KINDS.iter().map(|(kind, colour)| format!("{kind} ").fg(*colour));
        let area =
            pane(frame, area, Line::from_iter([format!("Map at {x:.1}, {y:.1}  ").into()].into_iter().chain(legend)));
        let octant = (right.atan2(ahead).to_degrees() / 45.0).round().rem_euclid(8.0) as usize;
        let paint = |canvas: &mut Context| {
            for mark in &marks {
                paint(canvas, mark, marks.len() <= MAX_NAMED);
            }
            canvas.print(x, y, ["↑", "↗", "→", "↘", "↓", "↙", "←", "↖"][octant % 8].reversed());
        };
        frame.render_widget(
            Canvas::default()
                .x_bounds([x - across, x + across])
                .y_bounds([y - self.range, y + self.range])
                .paint(paint),
            area,
        );
    }
}

fn paint(canvas: &mut Context, Mark { kind, name, points, radius }: &Mark, named: bool) {
    let (color, [x, y]) =
        (KINDS.iter().find(|known| known.0 == *kind).map_or(Color::Reset, |known| known.1), points[0]);
    if *radius > 0.0 {
        canvas.draw(&Circle { x, y, radius: *radius, color });
    }
    for (&[x1, y1], &[x2, y2]) in points.iter().zip(points.iter().cycle().skip(1)).filter(|_| points.len() > 1) {
        canvas.draw(&Stroke { x1, y1, x2, y2, color });
    }
    let sign = [("actor", "●"), ("sound", "♪")].iter().find(|sign| sign.0 == *kind).map_or("", |sign| sign.1);
    canvas.print(x, y, format!("{sign}{}", if named { tail(name, 16) } else { String::new() }).fg(color));
}
