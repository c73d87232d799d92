import { createHash } from 'node:crypto';
import Handlebars from 'handlebars';
import type { Report } from '../../core/generated/report.ts';
import template from '../../templates/report/page.html.hbs';
import script from '../../templates/report/script.js.hbs';
import style from '../../templates/report/style.css.hbs';
import { isFigures, visible } from './cells.ts';
import { outlineOf } from './outline.ts';
import { treemapOf } from './treemap.ts';

/** What stands in quotes is set as code. */
function piecesOf(text: string): { readonly text: string; readonly isCode: boolean }[] {
  const pieces = visible(text).split(/"((?:[^"\\]|\\.)*)"/);
  return pieces.map((piece, i) =>
    i % 2 === 0 ? { text: piece, isCode: false } : { text: piece || '""', isCode: true },
  );
}

/** One page that loads nothing. Its policy lets only its own script run, whatever a manifest holds. */
export function renderHtml(report: Report): string {
  const { headline, overview, sections } = outlineOf(report, 'full');
  return Handlebars.compile(template)({
    name: visible(report.name),
    verdict: report.verdict,
    headline,
    failures: report.failures.map(piecesOf),
    cautions: report.cautions.map(piecesOf),
    overview: [...overview, ...report.notes].map(piecesOf),
    sections: sections.map((section) => ({
      ...section,
      remark: section.remark && piecesOf(section.remark),
      columns: section.columns.map((name, i) => ({ name, isFigure: isFigures(section, i) })),
      rows: section.rows.map((row) =>
        row.map(({ text = '', names = [], tone, value }, i) => ({
          column: section.columns[i],
          pieces: text && piecesOf(text),
          // A long path wraps after a dot or slash.
          names: names.map((name) => visible(name).split(/(?<=[./])(?=\S{3})/)),
          tone,
          value: value?.toString(),
        })),
      ),
    })),
    tiles: report.crds.length > 0 && JSON.stringify(treemapOf(report)).replaceAll('<', '\\u003c'),
    style,
    script,
    scriptHash: createHash('sha256').update(script).digest('base64'),
  });
}
