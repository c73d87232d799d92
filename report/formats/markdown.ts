import { sha256 } from '../../core/hash.ts';
import { counted, summarize } from '../../core/lists.ts';
import { describeProblem, type Problem } from '../../core/problems.ts';
import type { Level, Report } from '../../core/generated/report.ts';
import { continues, isFigures, visible, type Cell, type Section } from './cells.ts';
import { outlineOf, type Outline } from './outline.ts';

/** GitHub refuses a longer comment. Counting bytes is safe however it counts characters. */
export const COMMENT_LIMIT = 65_536;

const MOST_NAMES = 50;
const MOST_NOTES = 5;
const LONGEST_TEXT = 1000;

const DOTS: Readonly<Record<Level, string>> = { green: '🟢', yellow: '🟡', orange: '🟠', red: '🔴' };
const SIGNS = { pass: '✅', review: '⚠️', fail: '❌' } as const;

/** Starts the comment. Each path has its own, so that several reports can share a pull request. */
export function markerOf({ path }: Pick<Report, 'path'>): string {
  return `<!-- bindata-report ${sha256(path.replace(/^(\.\/)+|\/+$/g, '')).slice(0, 12)} -->`;
}

/** Cuts the longest tables short until the whole is under `limit` bytes. */
export function renderMarkdown(report: Report, limit = COMMENT_LIMIT): string {
  const outline = outlineOf(report, 'brief');
  let mostRows = Math.floor(limit / 128);
  for (;;) {
    const text = page(report, outline, mostRows);
    const size = Buffer.byteLength(text);
    if (size < limit || mostRows === 0) return text;
    mostRows = Math.floor(mostRows * (size > 2 * limit ? 0.5 : 0.9));
  }
}

/** Stands in for a report that could not be made. */
export function renderFailure(path: string, problems: readonly Problem[]): string {
  const more = problems.length - MOST_NOTES;
  const lines = [
    ...problems.slice(0, MOST_NOTES).map((problem) => describeProblem(problem).replace('\n  ', '. ')),
    more > 0 ? `The log of the job has ${counted(more, 'more problem')}.` : 'See the log of the job.',
  ];
  const list = lines.map((line) => `- ${prose(line)}\n`).join('');
  return `${markerOf({ path })}\n### ${SIGNS.fail} The report could not be made\n\n${list}`;
}

function page(report: Report, { headline, overview, sections }: Outline, mostRows: number): string {
  const { verdict, failures, cautions, notes } = report;
  const moreNotes = notes.length > MOST_NOTES ? [`… and ${counted(notes.length - MOST_NOTES, 'more note')}.`] : [];
  const blocks = [
    `${markerOf(report)}\n### ${SIGNS[verdict]} ${headline}`,
    [
      ...failures.map((line) => `- ${SIGNS.fail} ${prose(line)}`),
      ...cautions.map((line) => `- ${SIGNS.review} ${prose(line)}`),
      ...[...overview, ...notes.slice(0, MOST_NOTES), ...moreNotes].map((line) => `- ℹ️ ${prose(line)}`),
    ].join('\n'),
    ...sections.map((section) => folded(section, mostRows)),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function folded(section: Section, mostRows: number): string {
  const { title, gist, columns, rows, lead = 0, remark } = section;
  const mostNames = Math.min(MOST_NAMES, Math.ceil(mostRows / 4));
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const table = [
    line(columns),
    line(columns.map((_name, i) => (isFigures(section, i) ? '--:' : '---'))),
    ...rows.slice(0, mostRows).map((row, i) => {
      const repeated = continues(section, i) ? lead : 0;
      return line(row.map((cell, column) => (column < repeated ? '' : cellOf(cell, mostNames))));
    }),
  ];
  const left = rows.length - mostRows;
  return [
    `<details><summary><b>${title}</b>: ${entities(gist, /[<>&]/g)}</summary>`,
    table.join('\n'),
    ...(left > 0 ? [`… and ${counted(left, 'more row')} in the HTML and JSON reports.`] : []),
    ...(remark ? [prose(remark)] : []),
    '</details>',
  ].join('\n\n');
}

function cellOf({ text, names = [], tone }: Cell, mostNames: number): string {
  const lines = [prose(text ?? ''), summarize(names.map(clean).map(codeSpan), mostNames, '<br>')].filter(Boolean);
  return `${tone ? `${DOTS[tone]}&nbsp;` : ''}${lines.join('<br>')}`;
}

function clean(text: string): string {
  const shown = visible(text);
  return shown.length > LONGEST_TEXT ? `${shown.slice(0, LONGEST_TEXT).replace(/\p{Cs}$/u, '')}…` : shown;
}

const entities = (text: string, which: RegExp): string => text.replace(which, (one) => `&#${one.charCodeAt(0)};`);

/** Renderers disagree on a backtick or pipe inside backticks in a table, and agree on entities. */
function codeSpan(text: string): string {
  return /[`|]/.test(text) ? `<code>${entities(text, /[!-,/:-@[-`{-~]/g)}</code>` : `\`${text}\``;
}

/** A quotation, or a word with more than letters, digits and inner dashes. Its closing punctuation stays outside. */
const LITERAL = /"(?:[^"\\]|\\.)*"|[^\s(][^\s]*?(?=[.,:;)]*(?:\s|$))/g;
/** The backslashes of a path need no quotes around them, as those of a JSON string do. */
const NEEDLESS_QUOTES = /^"((?:[^"\\]|\\[.[\]*])+)"$/;
const PLAIN_WORD = /^(?:[A-Za-z]+(?:-[A-Za-z]+)*|[-+]?\d[\d,.]*%?|[.,:;)…]+)$/;

/**
 * Sets every word that could be markup, a link, a mention or an issue number as code, where GitHub and GitLab
 * interpret none of them. The names of CRDs and fields get their natural look by the same rule.
 */
function prose(text: string): string {
  const marked = clean(text).replace(LITERAL, (word) => (PLAIN_WORD.test(word) ? word : `\0${word}\0`));
  // Two spans must not touch, or their backticks would read as one fence.
  const pieces = marked.replaceAll('\0\0', '').split('\0');
  return pieces.map((piece, i) => (i % 2 === 0 ? piece : codeSpan(piece.replace(NEEDLESS_QUOTES, '$1')))).join('');
}
