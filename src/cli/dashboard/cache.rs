//! The cache's three columns, in CryEngine's colours.

use super::{pane, tail};
use hark::{CacheState, Entry, Group, Live, Loaded, Runtime, Settings, byte_size};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Text};

const FILTER: &str = "s_FileCacheManagerDebugFilter";
const ORANGE: Color = Color::Indexed(208);
/// By group, and by the group's letter in the memory map.
const GROUPS: [Color; 6] = [Color::Cyan, Color::Yellow, Color::Green, ORANGE, Color::LightBlue, Color::Red];

pub struct CacheView {
    /// 11, 12 or 13, as CryEngine numbers these views in `s_SoundInfo`.
    detail: u32,
    /// What the setting `s_SoundInfo` last was.
    setting: u32,
}

impl CacheView {
    pub fn new(settings: &Settings) -> Self {
        Self { detail: settings.sound_info.max(11), setting: settings.sound_info }
    }

    pub fn press(&mut self, letter: char, runtime: &mut Runtime) -> hark::Result<()> {
        let mut engine = runtime.engine();
        let filter = engine.settings().debug_filter.replace('0', "");
        let filter = match letter {
            'v' => {
                self.detail = 11 + (self.detail - 10) % 3;
                return Ok(());
            }
            '0' => String::new(),
            _ => ('a'..='g').filter(|&other| filter.contains(other) != (other == letter)).collect(),
        };
        engine.set(FILTER, if filter.is_empty() { "0" } else { &filter })
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, live: &Live, scroll: &mut usize) {
        let mut runtime = live.lock();
        let engine = runtime.engine();
        let (setting, filter) = (engine.settings().sound_info, engine.settings().debug_filter.clone());
        if std::mem::replace(&mut self.setting, setting) != setting {
            self.detail = setting.max(11);
        }
        let Ok(report) = engine.cache_info(self.detail) else { return };
        drop(engine);
        drop(runtime);

        let [area, map] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(report.map.is_some().into())]).areas(area);
        let areas = Layout::horizontal([Constraint::Fill(3), Constraint::Fill(4), Constraint::Fill(3)])
            .spacing(1)
            .areas::<3>(area);
        let (widths, mut columns) = (areas.map(|area| usize::from(area.width)), <[Vec<Line>; 3]>::default());
        for project in &report.projects {
            loaded_lines(project, 0, widths[0], &mut columns[0]);
        }
        for entries in report.cached.chunk_by(|a, b| a.group == b.group) {
            let group = entries[0].group;
            columns[1].push(
                format!("{group}: {}", byte_size(report.stats.groups[&group])).fg(GROUPS[group as usize]).bold().into(),
            );
            columns[1].extend(entries.iter().map(|entry| entry_line(entry, widths[1], cached_colour(entry))));
        }
        columns[2].extend(report.uncached.iter().map(|entry| entry_line(entry, widths[2], uncached_colour(entry))));

        let titles = [
            format!("Loaded, view {} ", self.detail),
            format!("Cached, filter {filter} "),
            "Not cached requests ".into(),
        ];
        *scroll =
            columns.iter().map(Vec::len).max().unwrap_or(0).saturating_sub(usize::from(area.height) / 2).min(*scroll);
        for ((lines, area), title) in columns.into_iter().zip(areas).zip(titles) {
            let area = pane(frame, area, title);
            frame.render_widget(Text::from_iter(lines.into_iter().skip(*scroll).take(area.height.into())), area);
        }
        let cell = |letter: char| {
            letter
                .to_string()
                .fg(GROUPS.get((letter as usize).wrapping_sub('a' as usize)).copied().unwrap_or(Color::DarkGray))
        };
        frame.render_widget(Line::from_iter(report.map.unwrap_or_default().chars().map(cell)), map);
    }
}

fn loaded_lines(loaded: &Loaded, depth: usize, width: usize, lines: &mut Vec<Line<'static>>) {
    let size = loaded.bytes.map(|bytes| format!(" {}", byte_size(bytes))).unwrap_or_default();
    let name = tail(&loaded.name, width.saturating_sub(depth + size.len()));
    lines.push(Line::styled(
        format!("{:depth$}{name}{size}", ""),
        [Color::Cyan, Color::Yellow, Color::White][depth.min(2)],
    ));
    for child in &loaded.children {
        loaded_lines(child, depth + 1, width, lines);
    }
}

fn entry_line(entry: &Entry, width: usize, colour: Color) -> Line<'static> {
    let refs = if entry.group == Group::Hint { format!(" [{}]", entry.refs) } else { String::new() };
    let figure = if entry.state == CacheState::Cached { byte_size(entry.bytes) } else { entry.state.to_string() };
    let (before, after) = (format!("({}) ", entry.requests), format!("{refs} {figure}"));
    Line::styled(
        format!("{before}{}{after}", tail(entry.file.as_str(), width.saturating_sub(before.len() + after.len()))),
        colour,
    )
}

fn cached_colour(entry: &Entry) -> Color {
    match entry.state {
        CacheState::Loading => Color::Red,
        CacheState::Virtual => Color::DarkGray,
        CacheState::Removable => Color::White,
        _ => GROUPS[entry.group as usize],
    }
}

fn uncached_colour(entry: &Entry) -> Color {
    match entry.state {
        CacheState::NotFound => Color::White,
        CacheState::NoRoom => Color::LightBlue,
        _ => Color::Red,
    }
}
