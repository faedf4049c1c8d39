//! What an editor shows for each field.

/// `owner` is the kind of object that has the field.
pub fn of(owner: &str, field: &str) -> &'static str {
    match (owner, field) {
        ("spec", "$schema") => {
            "The schema that an editor checks this file against. playtestr ignores it."
        }
        ("spec", "version") => "The version of the spec format.",
        ("spec", "name") => "What reports call this test. By default, the file's name.",
        ("spec", "cwd") => {
            "Where the target starts, from this file's directory. Not with a workspace."
        }
        ("spec", "env") => "Environment variables for the target, commands and services.",
        ("spec", "inherit_env") => "Names of host variables to pass on.",
        ("spec", "secrets") => {
            "Names of host variables to pass on, whose values are hidden wherever they show."
        }
        ("spec", "timeout_ms") => {
            "How long each step may wait, not counting time that the target waits for a CPU."
        }
        ("spec", "run_timeout_ms") => "How long the whole spec may take, set-up included.",
        ("spec", "startup_timeout_ms") => {
            "How long the target may take to draw something. 0 turns this wait off."
        }
        ("spec", "max_output_bytes") => "How much the target, a command or a service may write.",
        ("spec", "settle_ms") => "How long the screen must stay the same to count as settled.",
        ("spec", "steps") => {
            "What to do and what to check, in order. A file without steps is a base."
        }
        ("spec", "setup") => {
            "Steps to take before the target starts: run, write, service, state and use."
        }
        ("spec", "workspace") => "Gives each run a fresh directory to start in.",
        ("spec", "os") => "The systems that this spec runs on. Elsewhere it is skipped.",
        ("spec", "masks") => "What to hide in snapshots because it varies.",
        ("spec", "terminal") => "The terminal to emulate.",
        ("spec", "background") => "What the terminal answers when it is asked for its colours.",
        ("spec", "extends") => "A file to take fields from, by its path from this one.",
        ("spec", "vars") => "Values for ${NAME}.",
        ("spec", "define") => "Named lists of steps, for use.",
        ("spec", "stdin") => "Gives the target its standard input through a pipe.",
        ("spec", "stdout") => "Sends the target's standard output to a file in the workspace.",
        ("spec", "stderr") => "Sends the target's standard error to a file in the workspace.",
        ("workspace", "fixture") => "A directory below this file's, which each run gets a copy of.",
        ("workspace", "cwd") => "Where the target starts, inside the copy.",
        ("workspace", "home") => "Gives the run an empty home directory of its own.",
        ("workspace", "temp") => "Gives the run a temp directory of its own.",
        ("step", "text") => "Types the text, one character at a time. \\n is Enter.",
        ("step", "key") => {
            "Presses a key, such as Enter, ArrowDown or Ctrl+C, or each key of a list."
        }
        ("step", "times") => {
            "How often to press the key. With until, the most presses (100 by default)."
        }
        ("step", "until") => "Presses the key until this matcher holds.",
        ("step", "paste") => "Pastes the text in one piece.",
        ("step", "expect") => "Waits until the screen contains this text, or this matcher holds.",
        ("step", "expect_not") => {
            "Waits until something that was expected earlier has gone, and stays away."
        }
        ("step", "resize") => "Resizes the terminal.",
        ("step", "wait_for_redraw") => {
            "Waits for output after a resize, and for at least a second."
        }
        ("step", "snapshot") => {
            "Compares the settled screen with a baseline in the snapshots directory."
        }
        ("step", "exit") => "Waits until the target has ended with this exit code.",
        ("step", "signal") => "Sends a signal to the target's first process.",
        ("step", "mouse") => "Clicks, drags or scrolls at some text or at a cell.",
        ("step", "state") => "Checks a file or a directory in the workspace.",
        ("step", "run") => "Runs a command to its end, with no terminal.",
        ("step", "write") => "Writes a file in the workspace, and makes its parent directories.",
        ("step", "service") => {
            "Starts a process that lives until the spec ends, and waits until it is ready."
        }
        ("step", "launch") => {
            "After an exit, starts the target again, or another one, on a blank terminal."
        }
        ("step", "use") => "Stands for the steps of this definition.",
        ("step", "with") => "Values for ${NAME} inside the definition.",
        ("step", "name") => "What reports call this step.",
        ("step", "timeout_ms") => "How long this step may wait.",
        ("secret", "env") => {
            "The host variable whose value is typed, and then hidden wherever it shows."
        }
        ("exit", "code") => "The exit code. 128+N means signal N.",
        ("exit", "restored") => {
            "Also checks that the target has left the terminal fit for a shell."
        }
        ("snapshot", "name") => "The baseline's file name.",
        ("snapshot", "styles") => "Also compares colours, attributes and links.",
        ("matcher", "text") => "Text that the screen must contain.",
        ("matcher", "regex") => "A regular expression that must match. ^ and $ match at each line.",
        ("matcher", "lines") => "What consecutive rows must contain, in order.",
        ("matcher", "style") => "The style that every matched cell must have.",
        ("matcher", "count") => "Exactly how many matches the settled screen must have.",
        ("matcher", "cursor") => "Where the cursor must be, and how it must look.",
        ("matcher", "title") => "Text that the window's title must contain.",
        ("matcher", "clipboard") => {
            "Text that the target's latest write to the clipboard must contain."
        }
        ("matcher", "output") => "Bytes that the target must have written since the latest input.",
        ("matcher", "new") => "Only a match in a place that had none at the latest input counts.",
        ("matcher", "still") => {
            "The matcher held at the latest input, and must keep holding for a settle window."
        }
        ("region", "rows") => {
            "[first, last], from 1, or from the end if negative; or \"cursor\" for the cursor's row."
        }
        ("region", "cols") => "[first, last], from 1, or from the end if negative.",
        ("region", "box") => {
            "Text in the top border of a frame. The region is the inside of that frame."
        }
        ("style", "fg") => "The text's colour: a name, a palette number or #rrggbb.",
        ("style", "bg") => "The background's colour: a name, a palette number or #rrggbb.",
        ("style", "link") => "The exact address that the cells must link to.",
        ("style", "conceal") => "With true, the matcher sees concealed text, and only that.",
        ("style", _) => "Whether the cells must have this attribute, or must lack it.",
        ("cursor", "visible") => "Whether the cursor must be shown, or hidden.",
        ("cursor", "shape") => "The shape that the target has given the cursor.",
        ("mask", "regex") => "Hides what matches.",
        ("mask", "replace") => "The text that takes the place of each match, whatever its length.",
        ("place", "action") => "What to do with the mouse.",
        ("place", "text") => "Text to point at. It must have exactly one match.",
        ("place", "to") => "Where a drag ends.",
        ("check", "text") => "It must be exactly this.",
        ("check", "contains") => "It must contain this.",
        ("check", "regex") => "This regular expression must match part of it.",
        ("check", "absent") => "Nothing may be at the path.",
        ("check", "exists") => "Something must be at the path.",
        ("check", "snapshot") => "It must equal the baseline with this name.",
        ("run", "exit") => "The exit code that the command must end with. By default, 0.",
        ("run", "stdin") => "Text for the command's standard input.",
        ("run", "stdout") => "A check of the command's standard output.",
        ("run", "stderr") => "A check of the command's standard error.",
        ("write", "text") => "The file's contents.",
        ("stdin", "text") => "The text that the target reads.",
        ("service", "ready") => "How to know that the service can be used.",
        ("ready", "port") => {
            "A loopback port that accepts connections once it is ready, usually \"${port}\"."
        }
        ("ready", "output") => "Text that it writes once it is ready.",
        (_, "command") => "The program and its arguments. No shell is involved.",
        (_, "path" | "file") => {
            "A path in the workspace. It may start with ${workspace}, ${home} or ${temp}."
        }
        (_, "width") => "The terminal's width in columns.",
        (_, "height") => "The terminal's height in rows.",
        (_, "key_delay_ms") => {
            "The least time between two inputs, for a program that takes quick typing for a paste."
        }
        (_, "region") => "Limits this to part of the screen.",
        (_, "scrollback") => "Includes the last 1,000 rows of history.",
        (_, "row") => "A row, from 1, or from the bottom if negative.",
        (_, "col") => "A column, from 1, or from the right if negative.",
        _ => unreachable!("{owner} has no description of {field}"),
    }
}
