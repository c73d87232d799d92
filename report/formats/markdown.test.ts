import fc from 'fast-check';
import { expect, test } from 'vitest';
import { binding, crd, reportOf, role, rule, text } from '../../test/support/report.ts';
import { COMMENT_LIMIT, markerOf, renderMarkdown } from './markdown.ts';
import { renderText } from './text.ts';

test('the marker and the verdict come first, and every table is folded', () => {
  const report = reportOf([crd({ a: text() })], [crd({})]);
  const markdown = renderMarkdown(report);
  expect(markdown.split('\n').slice(0, 4)).toEqual([
    markerOf(report),
    '### ❌ Do not merge yet',
    '',
    '- ❌ 1 schema change can lose stored data: removal of `spec.a` (`widgets.example.com`).',
  ]);
  expect(markdown.replace(/<details>.*?<\/details>/gs, '')).not.toContain('|');
});

test('a path has one marker, however it is spelled', () => {
  expect(markerOf({ path: './bindata/' })).toBe(markerOf({ path: 'bindata' }));
  expect(markerOf({ path: 'crds' })).not.toBe(markerOf({ path: 'bindata' }));
});

test('a thousand long findings still fit a comment, which says what it left out', () => {
  const many = (count, make) => Array.from({ length: count }, (_nothing, i) => make(`${'ü|'.repeat(150)}${i}`, i));
  const fields = (make) => Object.fromEntries(many(20, (name) => [name, make(name)]));
  const before = many(50, (_name, i) =>
    crd(
      fields(() => text()),
      `w${i}s`,
    ),
  );
  const after = many(50, (_name, i) =>
    crd(
      fields((name) => text({ pattern: `${i}${name.slice(-3)}` })),
      `w${i}s`,
    ),
  );
  const permissions = many(100, (name) => [
    role(name, [rule('secrets', [name])]),
    binding(name, { subject: { kind: 'User', name } }),
  ]);
  const markdown = renderMarkdown(reportOf(before, [...after, ...permissions.flat()]));
  expect(Buffer.byteLength(markdown)).toBeLessThan(COMMENT_LIMIT);
  expect(markdown).toContain('1,000 schema changes');
  expect(markdown).toMatch(/and 9\d\d more rows in the HTML and JSON reports/);
  expect(markdown.match(/<details>/g)).toHaveLength(markdown.match(/<\/details>/g).length);
});

const markup = fc.constantFrom(
  ...'<img src=x>,</details>,<!--,|,`,``,\\,",@team,#12,[a](b),https://a.example,www.a.example'.split(','),
  ...'**,_,$x$,:tada:,&amp;,\n# ,\u001b[2J,\u202e,\0, ,(,),.,a'.split(','),
);

test('text from manifests stays text', () => {
  const property = fc.property(fc.array(markup, { minLength: 1, maxLength: 8 }), (pieces) => {
    const odd = pieces.join('');
    const permissions = [role('a', [rule(odd, [odd])]), binding('a', { subject: { kind: 'User', name: odd } })];
    const report = reportOf([crd({ [odd]: text(), b: text() })], [crd({ b: text({ pattern: odd }) }), ...permissions]);
    const markdown = renderMarkdown(report).replace(markerOf(report), '');
    const outsideCode = markdown
      .replace(/(?<!`)`[^`|\n]+`(?!`)|<code>(?:&#\d+;|[^!-,/:-@[-`{-~])+<\/code>/g, '')
      .replace(/^<details><summary><b>[\w ]+<\/b>[\w :,-]+<\/summary>$|^<\/details>$|^### |<br>|&nbsp;/gm, '');
    expect(outsideCode).not.toMatch(/[<>`\\@#[\]*_$&]|:\w|www\.|:\//);
    for (const table of markdown.match(/^\|.*(\n\|.*)*/gm)) {
      expect(new Set(table.split('\n').map((row) => row.split('|').length)).size).toBe(1);
    }
    expect((markdown + renderText(report)).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
