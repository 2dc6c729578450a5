// Cut the lesson into slides: at each heading, and wherever the next block would not fit. A section is a column.
// Blocks are measured at a slide's full size, so a phone has the same slides as the projector, with the same numbers.
const ROOM = 680;

function measured(blocks) {
  const style = (block) => getComputedStyle(block);
  const height = (block) => block.offsetHeight + parseFloat(style(block).marginTop) + parseFloat(style(block).marginBottom);
  return blocks.map((block) => ({ block, height: height(block) }));
}

function blocksOf(lesson) {
  for (const cell of lesson.querySelectorAll(".cell:not(.exercise)")) {
    if (cell.offsetHeight > ROOM - 60) cell.after(...cell.querySelectorAll(":scope > .output, :scope > p"));
  }
  return measured([...lesson.children]);
}

function cut(lesson, slides) {
  let column, sheet, used;
  for (const { block, height } of blocksOf(lesson)) {
    const opensSection = !column || block.matches("h1, h2");
    const afterHeading = sheet?.lastElementChild.matches("h2, h3");
    const overflows = used + height > ROOM && !block.matches(".check");
    if (opensSection) column = slides.appendChild(document.createElement("section"));
    if (opensSection || (!afterHeading && (overflows || block.matches("h3")))) {
      sheet = column.appendChild(document.createElement("section")).appendChild(document.createElement("div"));
      sheet.className = "sheet";
      used = 0;
    }
    sheet.append(block);
    used += height;
  }
  lesson.remove();
}
