import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringifyJson } from '../core/json/json.ts';
import { InputError, messageOf } from '../core/problems.ts';
import type { Report } from '../core/generated/report.ts';
import { badgeOf } from './formats/badge.ts';
import { renderMarkdown } from './formats/markdown.ts';
import { renderText } from './formats/text.ts';

export type ReportFormat = 'text' | 'markdown' | 'json' | 'html' | 'badge';

const FILES: readonly (readonly [ReportFormat, string])[] = [
  ['text', 'report.txt'],
  ['markdown', 'report.md'],
  ['json', 'report.json'],
  ['html', 'report.html'],
  ['badge', 'badge.json'],
];

/** The treemap of the HTML page goes below CRDs only if the report was made with `trees`. */
export async function renderReport(report: Report, format: ReportFormat, { colors = false } = {}): Promise<string> {
  switch (format) {
    case 'text':
      return renderText(report, colors);
    case 'markdown':
      return renderMarkdown(report);
    case 'json':
      return `${stringifyJson({ ...report, crds: report.crds.map((crd) => ({ ...crd, tree: undefined })) }, 2)}\n`;
    case 'html':
      return (await import('./formats/html.ts')).renderHtml(report);
    case 'badge':
      return `${stringifyJson(badgeOf(report), 2)}\n`;
  }
}

/** Writes every format into a folder, and leaves its other files alone. */
export async function writeReport(report: Report, folder: string): Promise<void> {
  for (const [format, file] of FILES) {
    const text = await renderReport(report, format);
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, file), text);
    } catch (error) {
      const remedy = 'Give --output a folder that can be written.';
      throw new InputError({ file: folder, message: `cannot write the report: ${messageOf(error)}`, remedy });
    }
  }
}
