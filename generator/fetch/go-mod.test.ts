import { expect, test } from 'vitest';
import { findRequirement, forkUrl, shortCommitOf, tagsOfRelease } from './go-mod.ts';
import { tagOfVersion } from './image.ts';

const goMod = `module example.com/platform

require example.com/single v1.0.0
// require example.com/commented v1.0.0
exclude (
	example.com/excluded v1.0.0
)
require(
	"example.com/quoted" v2.0.0+incompatible // indirect
	example.com/forked v1.0.0
	example.com/exact v1.0.0
	example.com/other v1.0.0
	example.com/local v1.0.0
)
replace example.com/forked => example.com/me/forked v1.1.0 // for now
replace (
	example.com/exact => example.com/exact v1.2.0
	example.com/exact v1.0.0 => example.com/exact v1.3.0
	example.com/other v0.9.0 => example.com/other v1.4.0
	example.com/local => ../local
)
`;

test.each([
  ['single', { module: 'example.com/single', version: 'v1.0.0' }],
  ['quoted', { module: 'example.com/quoted', version: 'v2.0.0' }],
  ['forked', { module: 'example.com/me/forked', version: 'v1.1.0' }],
  ['exact', { module: 'example.com/exact', version: 'v1.3.0' }],
  ['other', { module: 'example.com/other', version: 'v1.0.0' }],
  ['local', { module: '../local' }],
  ['commented', undefined],
  ['excluded', undefined],
])('finds the version of %s', (name, expected) =>
  expect(findRequirement(goMod, `example.com/${name}`)).toEqual(expected),
);

test('knows the three forms of a pseudo-version from a prerelease', () => {
  const versions = ['v0.0.0-', 'v1.2.4-0.', 'v1.2.3-rc.1.0.'].map((base) => `${base}20250102030405-0123456789ab`);
  expect([...versions, 'v1.2.3-rc.1'].map(shortCommitOf)).toEqual([...Array(3).fill('0123456789ab'), undefined]);
});

test('a major version is no part of a tag', () => {
  expect(tagsOfRelease('example.com/db/api/v2', 'v2.0.0')).toEqual(['db/api/v2.0.0', 'api/v2.0.0', 'v2.0.0']);
});

test('a commit is matched to one full tag, else to a short one', () => {
  const version = 'v0.0.0-20250102030405-0123456789ab';
  const [one, two] = ['c', 'd'].map((digit) => `0123456789ab${digit.repeat(28)}`);
  expect(tagOfVersion(version, ['0123456', `${one}-debug`, one!], '')).toBe(one);
  expect(tagOfVersion(version, ['0123456'], '')).toBe('0123456');
  expect(() => tagOfVersion(version, [one!, two!], '')).toThrow('matches the tags');
});

test.each([
  ['https://example.com/team/db.git', 'example.com/me/db/api', 'https://example.com/me/db.git'],
  ['git@example.com:team/db', 'example.com/me/fork/api', 'git@example.com:me/fork'],
  ['https://example.com/team/db', 'example.com/team/db/api', 'https://example.com/team/db'],
  ['https://example.com/team/db', 'example.org/me/db/api', 'https://example.com/team/db'],
  ['https://example.com/mirror-of-db', 'example.com/me/db/api', 'https://example.com/mirror-of-db'],
])('%s with the replacement %s is %s', (url, replacement, expected) => {
  expect(forkUrl(url, 'example.com/team/db/api', replacement)).toBe(expected);
});
