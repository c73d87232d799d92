import { createHash } from 'node:crypto';
import Handlebars from 'handlebars';
import type { Report } from '../../core/generated/report.ts';
import template from '../../templates/report/page.html.hbs';
import script from '../../templates/report/script.js.hbs';
import style from '../../templates/report/style.css.hbs';
import { isFigures, visible } from './cells.ts';
import { outlineOf } from './outline.ts';
import { treemapOf } from './treemap.ts';

/** One page that loads nothing. Its policy lets only its own script run, whatever a manifest holds. */
export function renderHtml(report: Report): string {
  const { headline, overview, sections } = outlineOf(report);
  return Handlebars.compile(template)({
    name: visible(report.name),
    verdict: report.verdict,
    headline,
    failures: report.failures.map(visible),
    cautions: report.cautions.map(visible),
    overview: [...overview, ...report.notes].map(visible),
    sections: sections.map((section) => ({
      ...section,
      remark: section.remark && visible(section.remark),
      columns: section.columns.map((name, i) => ({ name, isFigure: isFigures(section, i) })),
      rows: section.rows.map((row) =>
        row.map(({ text = '', names = [], tone, value }) => ({
          text: visible(text),
          names: names.map(visible),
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
