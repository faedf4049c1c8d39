use crate::terminal::*;

/// One red pixel, in three encodings.
const RGB: &str = "f=24,s=1,v=1;/wAA";
const ZLIB: &str = "f=24,s=1,v=1,o=z;eJz7z8AAAAMAAQA=";
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

/// `<` and `>` stand around a kitty command, and `^` is Escape.
fn after(graphics: Graphics, output: &str) -> Terminal {
    let profile = Profile {
        graphics: Some(graphics),
        ..TerminalKind::Modern.into()
    };
    let output = output
        .replace('<', "^_G")
        .replace('>', "^\\")
        .replace('^', "\x1b");
    let [mut whole, mut split] =
        [(); 2].map(|()| Terminal::new(profile, Size::DEFAULT, History::InFrames));
    whole.feed(output.as_bytes());
    output.bytes().for_each(|byte| split.feed(&[byte]));
    assert_eq!(whole.frame(), split.frame());
    whole
}

/// The rows and columns of each image, and then the cursor's, from 1.
fn places(graphics: Graphics, output: &str) -> String {
    let frame = after(graphics, output).frame();
    let place = |image: &Image| {
        let (rows, cols) = (image.rows(), image.cols());
        format!(
            "{}-{}:{}-{} ",
            rows.start + 1,
            rows.end,
            cols.start + 1,
            cols.end
        )
    };
    let images: String = frame.images.iter().map(place).collect();
    format!("{images}@{}:{}", frame.cursor.row + 1, frame.cursor.col + 1)
}

fn sixel(width: usize, bands: usize) -> String {
    format!(
        "^Pq#1;2;100;0;0#1{}^\\",
        vec![format!("!{width}~"); bands].join("-")
    )
}

#[test]
fn a_hash_is_of_the_pixels_and_not_of_their_encoding() {
    let hash = |graphics, output: &str| {
        after(graphics, output).frame().images[0]
            .picture
            .hash
            .clone()
    };
    let red = hash(Graphics::Kitty, &format!("<a=T,{RGB}>"));
    for (graphics, output) in [
        (Graphics::Kitty, format!("<a=T,{ZLIB}>")),
        (Graphics::Kitty, "<a=T,s=1,v=1;/wAA/w==>".into()),
        (
            Graphics::Kitty,
            format!("<a=T,f=100,m=1;{}><m=1;{}><m=0>", &PNG[..8], &PNG[8..]),
        ),
        (Graphics::Kitty, "<a=T,f=24,s=2,v=1,x=1;AAAA/wAA>".into()),
        (Graphics::Sixel, "^Pq#1;2;100;0;0#1@^\\".into()),
        (Graphics::Iterm2, format!("^]1337;File=inline=1:{PNG}\x07")),
        (
            Graphics::Iterm2,
            format!("^]1337;MultipartFile=inline=1\x07^]1337;FilePart={PNG}\x07^]1337;FileEnd\x07"),
        ),
    ] {
        assert_eq!(hash(graphics, &output), red, "{output}");
    }
    assert_ne!(hash(Graphics::Kitty, "<a=T,f=24,s=1,v=1;/gAA>"), red);
}

#[test]
fn a_kitty_image_scrolls_and_is_deleted_as_the_protocol_says() {
    let shown = format!("^[2;3H<a=T,i=5,p=1,c=4,r=3,z=2,{RGB}>");
    for (more, expected) in [
        ("", "2-4:3-6 @4:7"),
        ("^[2;3Htext^[2K", "2-4:3-6 @2:7"),
        ("^[2S", "1-2:3-6 @4:7"),
        ("^[2S^[2T", "3-4:3-6 @4:7"),
        ("^[9S^[9T", "@4:7"),
        ("^[3;9r^[S", "2-4:3-6 @1:1"),
        ("^[2;9r^[S", "2-3:3-6 @1:1"),
        ("^[2J", "@4:7"),
        ("^c", "@1:1"),
        ("^[?1049h", "@4:7"),
        ("^[?1049h^[9S^[?1049l", "2-4:3-6 @4:7"),
        ("<a=p,i=5,p=1,C=1>", "4-4:7-7 @4:7"),
        ("<a=p,i=5,p=2,c=4>", "2-4:3-6 4-5:7-10 @5:11"),
        ("^[24;79H<a=p,i=5,p=1,c=2,r=2>", "22-23:79-80 @24:1"),
        ("<a=d>", "@4:7"),
        ("<a=d,d=i,i=5><a=p,i=5>", "4-4:7-7 @4:8"),
        ("<a=d,d=I,i=5><a=p,i=5>", "@4:7"),
        (
            "<a=d,d=i,i=6><a=d,d=c><a=d,d=z,z=1><a=d,d=y,y=5>",
            "2-4:3-6 @4:7",
        ),
        ("<a=d,d=p,x=6,y=4>", "@4:7"),
        ("<a=d,d=r,x=4,y=5>", "@4:7"),
    ] {
        assert_eq!(
            places(Graphics::Kitty, &format!("{shown}{more}")),
            expected,
            "{more}"
        );
    }
}

#[test]
fn placeholders_show_an_image_in_their_cells() {
    let sent = format!("<a=T,U=1,i=42,c=2,r=2,{RGB}>");
    let cells = "\u{10eeee}\u{305}\u{10eeee}\r\n\u{10eeee}\u{30d}\u{305}\u{10eeee}\u{30d}\u{30d}";
    let drawn = format!("{sent}^[38;5;42m{cells}");
    assert_eq!(places(Graphics::Kitty, &sent), "@1:1");
    assert_eq!(places(Graphics::Kitty, &drawn), "1-2:1-2 @2:3");
    assert_eq!(
        places(Graphics::Kitty, &format!("{drawn}^[2K")),
        "1-1:1-2 @2:3"
    );
    assert_eq!(
        places(Graphics::Kitty, &format!("{sent}^[38;5;41m{cells}")),
        "@2:3"
    );
    assert_eq!(after(Graphics::Kitty, &drawn).frame().rows[0].text(), "");
}

#[test]
fn tiles_take_cells_as_text_does() {
    let file = |arguments| format!("^]1337;File=inline=1;{arguments}:{PNG}\x07");
    for (graphics, output, expected) in [
        (
            Graphics::Sixel,
            format!("^[2H{}", sixel(25, 10)),
            "2-4:1-3 @4:1",
        ),
        (
            Graphics::Sixel,
            format!("^[24;5H{}", sixel(10, 10)),
            "22-24:5-5 @24:5",
        ),
        (
            Graphics::Sixel,
            format!("{}^[2K", sixel(10, 10)),
            "1-2:1-1 @3:1",
        ),
        (Graphics::Sixel, format!("{}x", sixel(10, 1)), "@1:2"),
        (
            Graphics::Sixel,
            format!("^[?8452h{}", sixel(20, 1)),
            "1-1:1-2 @1:3",
        ),
        (
            Graphics::Sixel,
            format!("^[5;5H^[?80h{}", sixel(20, 1)),
            "1-1:1-2 @5:5",
        ),
        (
            Graphics::Sixel,
            "^Pq\"1;1;10;40~-~-~-~-~-~-N^\\".into(),
            "1-2:1-1 @2:1",
        ),
        (Graphics::Iterm2, file("width=4"), "1-2:1-4 @2:5"),
        (
            Graphics::Iterm2,
            file("width=50%;height=21px"),
            "1-2:1-40 @2:41",
        ),
        (
            Graphics::Iterm2,
            file("height=2;doNotMoveCursor=1"),
            "1-2:1-4 @1:1",
        ),
        (Graphics::Kitty, sixel(10, 10), "@1:1"),
    ] {
        assert_eq!(places(graphics, &output), expected, "{output}");
    }
    let overwritten = after(Graphics::Sixel, &format!("{}x", sixel(30, 10))).frame();
    assert!(
        overwritten.images[0]
            .describe(0, 0)
            .ends_with("8 of its 9 cells from its row 1, col 1")
    );
}

#[test]
fn probes_are_answered_and_refusals_named() {
    for (graphics, output, expected) in [
        (
            Graphics::Kitty,
            "<i=7,a=q,s=1,v=1,f=24;AAAA>",
            "^_Gi=7;OK^\\",
        ),
        (
            Graphics::Kitty,
            "<i=7,q=1,s=1,v=1,f=24;AAAA><a=p,i=8,q=2>",
            "",
        ),
        (
            Graphics::Kitty,
            "<i=7,a=q,t=f;L2E=>",
            "^_Gi=7;ENOTSUP:it came by a file or by shared memory^\\",
        ),
        (
            Graphics::Kitty,
            "<a=p,i=8,p=2>",
            "^_Gi=8,p=2;ENOENT:no image has its id^\\",
        ),
        (
            Graphics::Sixel,
            "<i=7,a=q,s=1,v=1,f=24;AAAA>^[c",
            "^[?62;4;22c",
        ),
        (
            Graphics::Sixel,
            "^[?1;1S^[?2;1S",
            "^[?1;0;256S^[?2;0;800;480S",
        ),
        (
            Graphics::Iterm2,
            "^]1337;ReportCellSize\x07^[c",
            "^]1337;ReportCellSize=20.0;10.0;1.0^\\^[?62;22c",
        ),
    ] {
        let replies = String::from_utf8(after(graphics, output).take_replies()).unwrap();
        assert_eq!(replies.replace('\x1b', "^"), expected);
    }
}

#[test]
fn an_image_beyond_the_limits_is_refused_before_it_takes_memory() {
    let repainted = format!("^Pq{}^\\", "!65535~$".repeat(600));
    for (graphics, output) in [
        (Graphics::Kitty, "<a=T,s=60000,v=60000,o=z;AAAA>"),
        (Graphics::Sixel, "^Pq\"1;1;8000;8000~^\\"),
        (
            Graphics::Sixel,
            &format!("^Pq{}!60000~^\\", "-".repeat(100)),
        ),
        (Graphics::Sixel, &repainted),
        // The header of a GIF with 65,535 pixels each way.
        (
            Graphics::Iterm2,
            "^]1337;File=inline=1:R0lGODlh/////4AAAAAAAP///ywAAAAAAQABAAACAkQBADs=\x07",
        ),
    ] {
        let mut terminal = after(graphics, &format!("{output}next"));
        assert_eq!(
            terminal.ignored().unwrap().refused_image,
            Some(super::pixels::TOO_LARGE)
        );
        assert_eq!(terminal.frame().rows[0].text(), "next");
    }
}
