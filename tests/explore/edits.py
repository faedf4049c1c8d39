"""One-line edits of two real programs that a user could see, as (file, old, new).

All were chosen before any was tried. The search was tuned to the first set alone.
"""

Edit = tuple[str, str, str]

BAR = "ranger/gui/widgets/statusbar.py"
TITLE = "ranger/gui/widgets/titlebar.py"
CONSOLE = "ranger/gui/widgets/console.py"
KEYS = "ranger/config/rc.conf"
FX = "node_modules/fx/fx.js"

RANGER: list[Edit] = [
    (BAR, "str(target.pointer + 1) + '/'", "str(target.pointer) + '/'"),
    (BAR, "str(len(target.marked_items))", "str(len(target.files))"),
    (BAR, "right.add('Mrk'", "right.add('All'"),
    (TITLE, "if len(self.fm.tabs) > 1:", "if len(self.fm.tabs) > 2:"),
    (CONSOLE, "self.pos = len(string)", "self.pos = 0"),
    (CONSOLE, "Command not found: ", "Command not fond: "),
    (CONSOLE, "self.line = self.line[self.pos:]", "self.line = ''"),
    (KEYS, "map <END>      move to=-1", "map <END>      move to=-2"),
    (KEYS, "map <Space> mark_files toggle=True", "map <Space> mark_files val=True"),
    (KEYS, "map zh    set show_hidden!", "map zh    set preview_files!"),
    (BAR, "str(stat.st_nlink)", "str(stat.st_nlink + 1)"),
    (BAR, "right.add('0/0  All'", "right.add('1/0  All'"),
    (TITLE, "bar.addright(kbuf,", "bar.addright(kbuf[1:],"),
    (TITLE, "'good' if tabname == self", "'good' if tabname != self"),
    (CONSOLE, "if mod == -1 and self.pos == 0:", "if mod == -1 and self.pos <= 1:"),
    (CONSOLE, "self.pos = len(tab_result)", "self.pos = len(tab_result) - 1"),
    (CONSOLE, "self.line = self.line[:self.pos]\n", "self.line = ''\n"),
    (KEYS, "map <DOWN>     move down=1", "map <DOWN>     move down=2"),
    (KEYS, "mark_files all=True toggle=True", "mark_files toggle=True"),
    (KEYS, "map H     history_go -1", "map H     history_go 1"),
]

FX_EDITS: list[Edit] = [
    (FX, "screen.title = filename", "screen.title = 'fx'"),
    (FX, "if (i > n && (typeof", "if (i > n + 1 && (typeof"),
    (FX, "box.key(['right', 'l'],", "box.key(['right'],"),
    (FX, "if (expanded.size < 1000) {", "if (expanded.size < 3) {"),
    (FX, "search.setValue('/')", "search.setValue('?')"),
    (FX, "autocomplete.items.length - 1)", "0)"),
    (FX, "if (expanded.has(parentPath)) {", "if (false) {"),
    (FX, "    printJson()\n", "    printJson({expanded})\n"),
    (FX, "key.startsWith(match[1])", "key.includes(match[1])"),
    (FX, "['escape', 'q', 'C-c']", "['escape', 'C-c']"),
    (FX, "if (i < n && (typeof", "if (i < n - 1 && (typeof"),
    (FX, "box.key(['left', 'h'],", "box.key(['h'],"),
    (FX, "input.setValue('.')", "input.setValue('')"),
    (FX, "Math.min(7, keys.length)", "Math.min(2, keys.length)"),
    (FX, "replace = '.' + replace", "replace = '..' + replace"),
    (FX, "box.key('S-e',", "box.key('S-x',"),
    (FX, "input.key('C-u',", "input.key('C-y',"),
    (FX, "      autocomplete.up()", "      autocomplete.down()"),
    (FX, "mouse.x >= stringWidth(line)", "mouse.x >= 0"),
    (FX, "box.key('n',", "box.key('m',"),
]
