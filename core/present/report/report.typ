// The PDF's layout. pdf.py writes report.json.
#let report = json("report.json")
#let colour(name) = rgb(report.colours.at(name))
#let serif = ("Libertinus Serif", ..report.fonts)
#let hairline = 0.5pt + colour("rule")
#let soft(body, size: 9pt) = text(size: size, fill: colour("soft"), body)
#let eyebrow(words) = text(size: 8.5pt, weight: 700, tracking: 0.07em, fill: colour("brand"), upper(words))

#set document(title: report.title)
#set text(font: report.fonts, size: 10.5pt, fill: colour("ink"), lang: "en", region: "gb")
#set par(leading: 0.68em, spacing: 1.15em)
#set page(
  paper: "a4",
  margin: (x: 20mm, top: 19mm, bottom: 21mm),
  footer: context if here().page() > 1 {
    soft(size: 8pt, grid(columns: (1fr, auto), gutter: 2em, report.title, counter(page).display("1 of 1", both: true)))
  },
)
// A long name or a fingerprint may break anywhere.
#show regex("[!-\u{52f}]{" + str(report.longest-word + 1) + ",}"): it => it.text.clusters().map(box).join()

// A line may not end between a sign and its currency.
#show regex("[+−][$€£¥₹]\\d"): box
#show title: set text(font: serif, size: 28pt, weight: 400)
#show title: set par(leading: 0.4em)
#show title: set block(above: 34pt, below: 13pt)
#show heading.where(level: 1): it => block(
  above: 28pt, below: 13pt, width: 100%, inset: (bottom: 7pt), stroke: (bottom: hairline), sticky: true,
  text(font: serif, size: 19pt, weight: 400, {
    text(fill: colour("brand"), counter(heading).display("1"))
    h(9pt)
    it.body
  }),
)
#set heading(numbering: (..levels) => if levels.pos().len() == 1 { str(levels.pos().first()) })
#show heading.where(level: 2): it => block(above: 18pt, below: 9pt, sticky: true, text(size: 11.5pt, weight: 600, it.body))

#let verdict(status, words, size: 10.5pt) = {
  let tone = rgb(report.tones.at(status))
  let mark = text(size: 7pt, weight: 700, fill: white, report.marks.at(status))
  box(width: 11pt, height: 11pt, radius: 50%, fill: tone, baseline: 0pt, align(center + horizon, mark))
  h(4pt)
  text(size: size, weight: 700, fill: tone, words)
}

#let grid-of(it) = block(above: 16pt, below: 16pt, breakable: it.rows.len() > 12 or it.rows.flatten().join(default: "").len() > 2500, {
  block(below: 4pt, sticky: true, text(weight: 600, it.title))
  set text(size: report.table-text * 1pt)
  set par(leading: 0.5em)
  set table.cell(breakable: false)
  let last = it.columns.len() - 1
  table(
    columns: it.columns.map(column => column.share * 100%),
    align: (x, y) => (if it.columns.at(x).is_figure and x > 0 { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x, y) => (left: if x == 0 { 0pt } else { 0.6em }, right: if x == last { 0pt } else { 0.6em }, y: 5pt),
    stroke: (x, y) => (bottom: if y == 0 { 0.6pt + colour("soft") } else { hairline }),
    table.header(..it.columns.map(column => text(weight: 600, fill: colour("soft"), column.name))),
    ..it.rows.flatten(),
  )
  if it.note != "" { block(above: 7pt, soft(it.note)) }
})

#let blocks(all) = for (it, next) in all.zip((..all, (kind: none)).slice(1)) {
  // Words stay with the picture that they introduce, and a picture with its caption.
  let sticky = next.kind == "picture"
  if it.kind == "heading" {
    heading(level: 2, it.words)
  } else if it.kind == "picture" {
    let shown = image(bytes(it.svg), format: "svg", width: it.width * 1pt, alt: it.description)
    block(width: 100%, above: 12pt, below: 10pt, sticky: next.kind == "note", align(center, shown))
  } else if it.kind == "table" {
    grid-of(it)
  } else if it.kind == "card" {
    let named = grid(
      columns: (1fr, auto), gutter: 12pt, align: top,
      heading(level: 2, outlined: false, it.title), verdict(it.status, it.verdict, size: 9.5pt),
    )
    block(width: 100%, above: 14pt, below: 14pt, inset: (top: 11pt), stroke: (top: hairline), breakable: false, {
      block(below: 8pt, named)
      blocks(it.blocks)
    })
  } else if it.kind == "lead" {
    block(sticky: true, text(size: 11.5pt, weight: 600, it.words))
  } else if it.kind == "note" {
    par(soft(it.words))
  } else if it.kind == "warning" {
    block(width: 100%, inset: 9pt, radius: 3pt, fill: colour("warning"), it.words)
  } else {
    block(sticky: sticky, it.words)
  }
}

#let labelled(label, body) = block({
  block(below: 9pt, sticky: true, eyebrow(label))
  body
})

#block(width: 100%, inset: (bottom: 7pt), stroke: (bottom: 1.5pt + colour("brand")), grid(
  columns: (auto, 1fr), gutter: 2em, align: (left + bottom, right + bottom), eyebrow(report.words.kind), soft(report.byline),
))
#title(report.title)
#let cover = report.cover
#if cover != none {
  par(soft(size: 11.5pt, cover.question))
  let failed = cover.status == "fail"
  block(width: 100%, above: 22pt, below: 16pt, inset: 18pt, radius: 3pt, fill: colour(if failed { "fail" } else { "answer" }), {
    if failed { block(verdict("fail", cover.verdict)) }
    block(below: 14pt, text(font: serif, size: 21pt, par(leading: 0.45em, cover.answer)))
    cover.detail
  })
  blocks(cover.picture)
  if cover.terms != () {
    block(width: 100%, above: 14pt, inset: (y: 10pt), stroke: (y: hairline), breakable: false, grid(
      columns: (1fr,) * cover.terms.len(), column-gutter: 12pt, row-gutter: 7pt,
      ..cover.terms.map(term => soft(term.label)),
      ..cover.terms.map(term => text(size: 14pt, weight: 600, term.value)),
      ..cover.terms.map(term => soft(term.span)),
    ))
  }
  let pair = ()
  if cover.trust != "" {
    pair.push(labelled(report.words.trust, {
      if cover.verdict != "" { block(below: 8pt, verdict(cover.status, cover.verdict)) }
      cover.trust
    }))
  }
  if cover.action != "" { pair.push(labelled(report.words.action, cover.action)) }
  block(above: 24pt, grid(columns: (1fr,) * pair.len(), gutter: 24pt, ..pair))
}
#if report.notes != "" { block(above: 20pt, labelled(report.words.notes, report.notes)) }
#if cover != none { pagebreak(weak: true) }
#for section in report.sections {
  heading(level: 1, section.title)
  blocks(section.blocks)
}
