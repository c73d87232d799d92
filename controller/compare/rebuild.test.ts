import { expect, it } from 'vitest';
import { identityOf } from '../../core/kube/object.ts';
import { configMap, deployment, threeStages } from '../../test/support/product.ts';
import { bare, installation, release, snapshot } from '../../test/support/snapshot.ts';
import { runFor } from './hook-runs.ts';
import { rebuild } from './rebuild.ts';

const version = (tag: string) =>
  release(
    tag,
    threeStages(tag, { web: { stage: 'edge', objects: [deployment('web', { tag }), configMap(`only-${tag}`)] } }),
  );
const PAYLOADS = ['9', '10', '11'].map(version);
const digestOf = (tag: string) => PAYLOADS.find(({ index }) => index.version === tag)?.index.digest ?? tag;
const tagOf = (digest?: string) => PAYLOADS.find(({ index }) => index.digest === digest)?.index.version ?? digest;

/** `at` gives the version that each live object agrees with. The bundled payload is the last. */
function rebuilt(at: Record<string, string>, given = {}, stored = ['11', '9', '10'], hasOnlyLabel = false) {
  const entries = PAYLOADS.flatMap(({ index }) => index.objects).filter(({ name }) => name in at);
  const inventory = rebuild({
    installation: installation(given),
    bundledPayload: PAYLOADS[2]!,
    found: stored.map((tag, slot) => ({
      slot,
      parts: 1,
      payload: PAYLOADS.find(({ index }) => index.version === tag),
    })),
    sightings: new Map(
      entries.map((one) => [identityOf(one), { uid: 'uid', like: [digestOf(at[one.name]!)], hasOnlyLabel }]),
    ),
  });
  const objects = inventory.objects!.map((one) => `${one.name} ${one.stray ? 'kept' : tagOf(one.revision)}`);
  return { inventory, summary: [tagOf(inventory.deployed), tagOf(inventory.target), objects.toSorted().join(', ')] };
}

const all = (tag: string) => ({ db: tag, api: tag, web: tag, [`only-${tag}`]: tag });
const operators = ['db', 'api', 'web'].map((name) => ({ name, state: 'Held', version: '10' }));
const midway = (state: string) => ({
  status: {
    deployedVersion: '10',
    targetVersion: '11',
    reachedStage: 'data',
    operators: operators.map((one) => ({ ...one, state })),
  },
});

it.each<[string, Record<string, string>, object, (string | undefined)[]]>([
  ['a finished install', all('11'), {}, ['11', '11', 'api 11, db 11, only-11 11, web 11']],
  ['a pin', all('9'), { spec: { targetVersion: '9' } }, ['9', '9', 'api 9, db 9, only-9 9, web 9']],
  ['an update under way', { ...all('10'), db: '11' }, {}, ['10', undefined, 'api 10, db 11, only-10 10, web 10']],
  [
    'what has outlived its version as kept',
    { ...all('11'), 'only-9': '9' },
    {},
    ['11', '11', 'api 11, db 11, only-11 11, only-9 kept, web 11'],
  ],
  ['a first install that is paused', { db: '11' }, {}, [undefined, undefined, 'db 11']],
  [
    'an edited and a deleted object by the status',
    { db: '11', api: 'edited', 'only-10': '10' },
    midway('Held'),
    ['10', undefined, 'api 10, db 11, only-10 10, web 10'],
  ],
  [
    'neither of them while their operator is on the move',
    { db: '11', api: 'edited', 'only-10': '10' },
    midway('Progressing'),
    ['10', undefined, 'api unknown, db 11, only-10 10'],
  ],
])('finds %s', (_, at, given, expected) => {
  expect(rebuilt(at, given).summary).toEqual(expected);
});

it('guesses at nothing when the pinned version is lost too, and says what is lost', () => {
  const status = { deployedVersion: '9', targetVersion: '9', knownVersions: ['9', '10', '11'] };
  const { inventory, summary } = rebuilt({ db: 'lost' }, { spec: { targetVersion: '9' }, status }, ['11', 'bad', '10']);
  expect(summary).toEqual([undefined, undefined, 'db unknown']);
  expect(inventory.revisions!.map((one) => `${one.version} ${one.slot} ${one.complete}`)).toEqual([
    'unknown 1 false',
    '10 2 true',
    '11 0 true',
  ]);
  expect(inventory.rebuilt!.join('\n')).toMatch(/versions 10, 11[^]*no stored copy of 9[^]*slot 1[^]*not known/);
});

it.each([
  [[], ['9', '10', '11']],
  [
    ['10', '9', '11'],
    ['10', '9', '11'],
  ],
])('given the known versions %j, orders the revisions as %j', (knownVersions, expected) => {
  expect(rebuilt({}, { status: { knownVersions } }).inventory.revisions!.map((one) => one.version)).toEqual(expected);
});

const DB_OFF = { spec: { operators: { db: { enabled: false } } } };

it('finds an install finished, whatever an operator that is off has left', () => {
  expect(rebuilt({ ...all('11'), db: '9' }, DB_OFF).summary).toEqual(['11', '11', 'api 11, db 9, only-11 11, web 11']);
});

it('keeps what has only the label, if its operator is off', () => {
  expect(rebuilt(all('11'), DB_OFF, ['11'], true).summary[2]).toBe('api 11, db kept, only-11 11, web 11');
});

const hook = { events: ['pre-upgrade', 'post-upgrade'], weight: 0, deletePolicies: [] } as any;
const withHook = (name: string, db: string) =>
  release(
    name,
    threeStages(name, {
      db: { stage: 'data', objects: [deployment('db', { tag: db }), bare('batch/v1', 'Job', 'migrate')] },
    }),
    { migrate: { hook } },
  );

it.each([
  ['has finished its part', '2', 'Complete', 'none'],
  ['is in the middle of it', '2', 'Progressing', 'post'],
  ['is not changed by it', '1', 'Progressing', 'none'],
])('in mid-update, runs the hooks that are left of an operator that %s', (_, db, state, expected) => {
  const [one, two] = [withHook('1', '1'), withHook('2', db)];
  const status = {
    ...midway(state).status,
    deployedVersion: '1',
    targetVersion: '2',
    operators: [{ name: 'db', state, version: '2' }],
  } as any;
  const sighting = { uid: 'uid', like: [two.index.digest] };
  const inventory = rebuild({
    installation: installation({ status }),
    bundledPayload: two,
    found: [one, two].map((payload, slot) => ({ slot, parts: 1, payload })),
    sightings: new Map(two.index.objects.map((entry) => [identityOf(entry), sighting])),
  });
  expect(runFor('db', two, snapshot({ payload: two, inventory })).next).toBe(expected);
});
