//! A line for Lua and settings, with history and completion.

use super::Log;
use hark::{Runtime, Settings, lua_string, printable};
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;

const MAX_LISTED: usize = 24;
const HELP: &str = "\
Type Lua, such as hints.refs('cave'), or a setting, such as voices or voices 32.
Tab completes calls, settings and quoted paths; try it after sound. or s_
Up and Down go through the history, and Esc closes the console.";

#[derive(Default)]
pub struct Console {
    open: bool,
    /// What stands before the cursor, and after it.
    before: String,
    after: String,
    history: Vec<String>,
    /// How far back in the history the line is from.
    back: usize,
}

impl Console {
    pub fn is_open(&self) -> bool {
        self.open
    }

    pub fn open(&mut self) {
        self.open = true;
    }

    pub fn press(&mut self, key: KeyEvent, runtime: &mut Runtime, log: &Log) -> hark::Result<()> {
        let Self { before, after, history, back, .. } = self;
        let first = |text: &mut String| (!text.is_empty()).then(|| text.remove(0));
        match key.code {
            KeyCode::Char('u') if key.modifiers == KeyModifiers::CONTROL => before.clear(),
            KeyCode::Char(letter) => before.push(letter),
            KeyCode::Backspace => _ = before.pop(),
            KeyCode::Delete => _ = first(after),
            KeyCode::Left => before.pop().into_iter().for_each(|letter| after.insert(0, letter)),
            KeyCode::Right => before.extend(first(after)),
            KeyCode::Home => after.insert_str(0, &std::mem::take(before)),
            KeyCode::End => before.push_str(&std::mem::take(after)),
            KeyCode::Up | KeyCode::Down => {
                *back = if key.code == KeyCode::Up { history.len().min(*back + 1) } else { back.saturating_sub(1) };
                (*before, *after) = (history.get(history.len() - *back).cloned().unwrap_or_default(), String::new());
            }
            KeyCode::Tab => self.complete(runtime, log),
            KeyCode::Esc => self.open = false,
            KeyCode::Enter => return self.submit(runtime, log),
            _ => {}
        }
        Ok(())
    }

    /// A line that starts with a setting's name shows or sets it, as in CryEngine. Any other but `help` is Lua.
    fn submit(&mut self, runtime: &mut Runtime, log: &Log) -> hark::Result<()> {
        let line = (std::mem::take(&mut self.before) + &std::mem::take(&mut self.after)).trim().to_string();
        (self.open, self.back) = (!line.is_empty(), 0);
        if line.is_empty() {
            return Ok(());
        }
        self.history.retain(|earlier| *earlier != line);
        self.history.push(line.clone());
        log.add(Color::Cyan, &format!("> {line}"));
        if ["help", "help()", "?"].contains(&line.as_str()) {
            log.add(Color::Reset, HELP);
            return Ok(());
        }
        let (name, value) = line.split_once([' ', '=']).unwrap_or((&line, ""));
        let (Ok(setting), value) = (Settings::find(name), value.trim_start_matches([' ', '='])) else {
            return runtime.console(&line);
        };
        if !value.is_empty() {
            runtime.engine().settings().clone().set(name, value.trim_matches('"'))?;
            runtime.console(&format!("settings.set({}, {})", lua_string(name), lua_string(value.trim_matches('"'))))?;
        }
        runtime.console(&format!("print('{0} = ' .. settings.get('{0}'))", setting.name))
    }

    /// Inside a string it completes a file's path. Elsewhere, a call's name or a setting's.
    fn complete(&mut self, runtime: &Runtime, log: &Log) {
        let quoted = self.before.matches(['"', '\'']).count() % 2 == 1;
        let ends_word = |letter: char| {
            if quoted { "\"'".contains(letter) } else { !letter.is_alphanumeric() && !"_.".contains(letter) }
        };
        let word = self.before.rsplit(ends_word).next().unwrap_or("").to_string();
        let (start, calls) = (self.before.len() - word.len(), hark::reference::names());
        let mut names: Vec<String> = match &self.before[..start] {
            _ if quoted => runtime.content(),
            lead if lead.ends_with(':') => calls.filter_map(|name| Some(name.split_once(':')?.1.into())).collect(),
            lead => {
                let settings = Settings::ALL.iter().map(|setting| setting.name).filter(|_| lead.is_empty());
                calls.filter(|name| !name.contains(':')).chain(settings).map(String::from).collect()
            }
        };
        names.retain(|name| name.to_lowercase().starts_with(&word.to_lowercase()));
        names.sort();
        names.dedup();
        let (Some(first), Some(last)) = (names.first(), names.last()) else { return };
        let common: String = first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|pair| pair.0).collect();
        if common.len() >= word.len() {
            self.before.replace_range(start.., &common);
        }
        if names.len() > 1 {
            let more = if names.len() > MAX_LISTED { "  ..." } else { "" };
            log.add(Color::DarkGray, &(names[..names.len().min(MAX_LISTED)].join("  ") + more));
        }
    }

    /// While it is closed, it shows `keys`.
    pub fn draw(&self, frame: &mut Frame, area: Rect, keys: &str) {
        if !self.open {
            return frame.render_widget(keys.dark_gray(), area);
        }
        let lead = Line::from(format!("> {}", super::tail(&self.before, usize::from(area.width).saturating_sub(4))));
        frame.set_cursor_position((area.x + lead.width() as u16, area.y));
        frame.render_widget(format!("{lead}{}", printable(&self.after)), area);
    }
}
