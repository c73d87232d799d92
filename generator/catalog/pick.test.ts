import { expect, it } from 'vitest';
import { catalogPackage } from '../../test/support/catalog.ts';
import { catalogOf } from './catalog.ts';
import { withDependencies } from './closure.ts';
import { entryOf } from './entries.ts';
import { pick } from './pick.ts';

const documents = [
  ...catalogPackage('db', {
    stable: {
      '2.0.0': { provides: ['Old'] },
      '2.9.0': {},
      '2.10.0': { skips: ['2.0.0', '1.9.0'], skipRange: '>=1.0.0 <1.5.0' },
      '2.11.0-rc.1': {},
      '3.0.0': { provides: ['Db'], needs: { disk: '>=1.0.0' } },
    },
    fast: { '4.1.0-202601': {} },
    rebuilt: { '1.0.0+1': {}, '1.0.0+2': {} },
  }),
  ...catalogPackage('disk', { stable: { '1.0.0': {} } }),
  ...catalogPackage('a-fork', { stable: { '1.0.0': { provides: ['Db'] }, '2.0.0': {} } }),
  ...catalogPackage('shop', { stable: { '1.0.0': { needsApis: ['Db', 'Absent'] } } }),
  ...catalogPackage('old-shop', { stable: { '1.0.0': { needsApis: ['Old'] } } }),
  ...catalogPackage('new-shop', { stable: { '1.0.0': { needs: { db: '>=4.0.0' } } } }),
  ...catalogPackage('hen', { stable: { '1.0.0': { needs: { egg: '*' } } } }),
  ...catalogPackage('egg', { stable: { '1.0.0': { needs: { hen: '*' } } } }),
];
const catalog = catalogOf(documents.map((document: any) => entryOf(document)!));
const picked = (wanted: object) => pick(catalog, { package: 'db', ...wanted }, (key) => ({ file: key })).lock;

it.each([
  [{}, '3.0.0'],
  [{ version: '>=2.1 <3' }, '2.10.0'],
  [{ version: '>=2.1, <2.10' }, '2.9.0'],
  [{ version: '2.0.0' }, '2.0.0'],
  [{ version: '>=2.1, <3, != 2.10.0' }, '2.9.0'],
  [{ version: '1.x || >1.0.0 !3.0.0' }, '2.10.0'],
  [{ channel: 'rebuilt', version: '1.0.0+1' }, '1.0.0+1'],
  [{ channel: 'fast', version: '4.x' }, '4.1.0-202601'],
])('picks for %j', (wanted, version) => {
  expect(picked(wanted).version).toBe(version);
});

it('locks the edges that lead to the bundle', () => {
  expect(picked({ version: '2.10.0' })).toMatchObject({
    updatesFrom: '2.9.0 || 2.0.0 || 1.9.0 || >=1.0.0 <1.5.0',
    earlier: ['2.0.0', '2.9.0'],
  });
});

it.each([
  [{ package: 'dbs' }, /package: the catalog has no package "dbs"\n.*Did you mean "db"/],
  [{ channel: 'beta' }, /channel: db has no channel "beta"\n.*stable, fast/],
  [{ version: '4' }, /version: the channel stable of db has no version in "4"\n.*"channel".*fast/],
  [{ version: '5' }, /It has: 3.0.0, 2.11.0-rc.1/],
])('refuses %j', (wanted, message) => {
  expect(() => picked(wanted)).toThrow(message);
});

it.each([
  [['shop'], ['0 shop', '1 db', '2 disk >=1.0.0']],
  [
    ['disk', 'db'],
    ['1 disk', '0 db'],
  ],
  [['old-shop'], ['0 old-shop', '1 db 2.0.0']],
  [['new-shop'], ['0 new-shop', '1 db fast >=4.0.0']],
  [['hen'], ['1 hen', '1 egg *']],
])('finds what %j needs, and how deep', (names, expected) => {
  const needed = withDependencies(
    names.map((name) => ({ package: name })),
    catalog,
  );
  expect(needed.map(({ wanted, depth }) => [depth, ...Object.values(wanted).filter(Boolean)].join(' '))).toEqual(
    expected,
  );
});

it('takes the channel that has the range which init is given', () => {
  const [first] = withDependencies([{ package: 'db', version: '4.x' }], catalog);
  expect(first?.wanted).toEqual({ package: 'db', channel: 'fast', version: '4.x' });
});
