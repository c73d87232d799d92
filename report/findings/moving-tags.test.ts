import { expect, test } from 'vitest';
import { deployment, reportOf } from '../../test/support/report.ts';
import { renderText } from '../formats/text.ts';
import { isOnMovingTag } from './moving-tags.ts';

test.each(['', ':latest', ':main', ':master-latest', ':1.2-latest', ':1.4.0-SNAPSHOT', ':stable-alpine', ':nightly'])(
  'example.com:5000/a%s moves',
  (tag) => expect(isOnMovingTag(`example.com:5000/a${tag}`)).toBe(true),
);

test.each([
  ':v1.2.3',
  ':main-1a2b3c4',
  ':nightly-20250102',
  ':1.2.3-stable',
  ':domain',
  `:latest@sha256:${'a'.repeat(64)}`,
])('example.com/a%s does not', (tag) => expect(isOnMovingTag(`example.com/a${tag}`)).toBe(false));

test('a new one is a caution, and one that the base had is only mentioned', () => {
  const moving = [deployment({ containers: [{ name: 'manager', image: 'example.com/m:main' }] })];
  expect(reportOf([deployment()], moving).cautions).toEqual(['1 new image on a moving tag: example.com/m:main.']);
  expect(renderText(reportOf(moving, moving))).toMatch(/PASS[^]*1 image still on a moving tag: example.com\/m:main/);
});
