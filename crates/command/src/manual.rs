//! Generates the manual pages, the completions and the reference page from the command's definition. They are committed, so
//! that an archive for another processor can be made without running its command.

use crate::definition::{Arguments, Public};
use clap::{Command, CommandFactory, Subcommand};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

const NAME: &str = "magick-accel";
const FOLDER: &str = "packaging/generated";

const OPENING: &str = "\
# Commands

This page is generated from the command's definition by `make manual`. `--help` and `man magick-accel` say the same. Later
releases may add fields to any JSON, and may change the words that are meant for people.
";

/// What follows `run` or `profile` is completed as a command line of its own. The generator does that only for zsh.
const BASH_COMMANDS: &str = r#"
_magick__accel_commands() {
    if [[ $COMP_CWORD -ge 2 && ${COMP_WORDS[1]} =~ ^(run|profile)$ && ${COMP_WORDS[2]} != -* ]] &&
        declare -F _command_offset >/dev/null; then
        _command_offset 2
    else
        _magick__accel "$@"
    fi
}
complete -F _magick__accel_commands -o bashdefault -o default magick-accel
"#;
const FISH_COMMANDS: &str = "complete -c magick-accel -n '__fish_seen_subcommand_from run profile' \
    -xa '(__fish_complete_subcommand --fcs-skip=2)'\n";

/// The command without its internal actions and options, which the completions would offer. It has no name of a build,
/// which changes with any edit.
fn public() -> Command {
    let whole = Arguments::command();
    let without_hidden = |action: &Command| {
        let shown = action.get_arguments().filter(|argument| !argument.is_hide_set()).cloned();
        described_as(action).args(shown)
    };
    let actions = Public::augment_subcommands(Command::new(NAME));
    let mut command = described_as(&whole)
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands(actions.get_subcommands().map(without_hidden))
        .subcommand_required(true)
        .disable_help_subcommand(true);
    command.build();
    command
}

/// A command with the name and the texts of `model`, and nothing else.
fn described_as(model: &Command) -> Command {
    let name: &str = model.get_name().to_owned().leak();
    let after = model.get_after_help().map(|text| text.to_string().trim_end().to_owned());
    let command = Command::new(name).about(model.get_about().cloned().unwrap_or_default());
    after.into_iter().fold(command, Command::after_help)
}

/// A help text as parts of a manual page. A line such as `Examples:` begins a section, and indented lines keep their layout.
fn sections(text: &str) -> Roff {
    let mut roff = Roff::new();
    for paragraph in text.split("\n\n") {
        let (title, body) = match paragraph.split_once(":\n  ") {
            Some((title, _)) if !title.contains('\n') => (Some(title), &paragraph[title.len() + 2..]),
            _ => (None, paragraph),
        };
        match title {
            Some(title) => roff.control("SH", [title.to_uppercase().as_str()]),
            None => roff.control("PP", []),
        };
        let is_prose = body.ends_with('.');
        roff.control(if is_prose { "fi" } else { "nf" }, []);
        body.lines().for_each(|line| _ = roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]));
        roff.control("fi", []);
    }
    roff
}

fn manual_page(command: &Command) -> io::Result<Vec<u8>> {
    let source = format!("{NAME} {}", env!("CARGO_PKG_VERSION"));
    let (man, mut page) = (Man::new(command.clone()).source(source), Vec::new());
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    // What comes before the first title goes on from the description.
    let first_title =
        text.find(":\n  ").map_or(text.len(), |end| text[..end].rfind('\n').map_or(0, |at| at + 1));
    let [description, rest] = [&text[..first_title], &text[first_title..]].map(str::trim_end);
    let add = |page: &mut Vec<u8>, text: &str| {
        if text.is_empty() { Ok(()) } else { sections(text).to_writer(page) }
    };
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    add(&mut page, description)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    add(&mut page, rest)?;
    // Each part begins with the same two lines of definitions.
    let mut lines: Vec<_> = page.split_inclusive(|&byte| byte == b'\n').collect();
    let (opening, mut seen) = (lines[..2].to_vec(), 0);
    lines.retain(|line| (seen += 1, seen <= 2 || !opening.contains(line)).1);
    Ok(lines.concat())
}

fn completions(shell: Shell, command: &mut Command) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, command, NAME, &mut script);
    let script = String::from_utf8(script).unwrap();
    match shell {
        // The generator spells a name with a hyphen in two ways, and its script then finds no action's options.
        Shell::Bash => script.replace("magick__subcmd__accel", "magick__accel") + BASH_COMMANDS,
        Shell::Fish => script + FISH_COMMANDS,
        _ => script,
    }
}

/// Each file's path in the repository, and its contents.
fn files() -> BTreeMap<String, Vec<u8>> {
    let (mut files, mut reference, mut root) = (BTreeMap::new(), OPENING.to_owned(), public());
    for mut command in [root.clone()].into_iter().chain(root.get_subcommands().cloned()) {
        let (page, help) = (manual_page(&command).unwrap(), command.render_help());
        files.insert(format!("{FOLDER}/{}.1", command.get_display_name().unwrap_or(NAME)), page);
        reference +=
            &format!("\n## {}\n\n```text\n{}\n```\n", command.get_name(), help.to_string().trim_end());
    }
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        files.insert(format!("{FOLDER}/{NAME}.{shell}"), completions(shell, &mut root).into());
    }
    files.insert("docs/reference/commands.md".into(), reference.into());
    files
}

#[test]
fn the_committed_files_equal_what_the_definition_generates() {
    let (root, files) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), files());
    for (path, contents) in &files {
        if std::env::var_os("WRITE_MANUAL").is_some() {
            std::fs::write(root.join(path), contents).unwrap();
        }
        let committed = std::fs::read(root.join(path)).unwrap_or_default();
        assert!(committed == *contents, "{path} is out of date: run `make manual`");
    }
    for entry in root.join(FOLDER).read_dir().unwrap() {
        let path = format!("{FOLDER}/{}", entry.unwrap().file_name().display());
        assert!(files.contains_key(&path), "{path} is of a command that is gone: delete it");
    }
}
