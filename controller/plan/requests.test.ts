import { expect, it } from 'vitest';
import { installation } from '../../test/support/snapshot.ts';
import { editsFor, patchFor, type Request } from './requests.ts';

const [GATE, PAUSE] = ['bindata.dev/update-target-stage', 'bindata.dev/deployment-stage'];
const annotations = (values: object) => ({ metadata: { annotations: values } });
const past = (...entries: string[]) => ({
  history: entries.map((entry) => entry.split(' ')).map(([from, version, outcome]) => ({ from, version, outcome })),
});

function edit(request: Request, { status = {}, ...rest }: any = {}) {
  const stages = ['data', 'core', 'edge'].map((name) => ({ name, infrastructure: name === 'data' }));
  const versions = { availableVersion: '3', targetVersion: '2', deployedVersion: '2', knownVersions: ['1', '2', '3'] };
  const given = installation({ ...rest, status: { stages, operators: [{ name: 'db' }], ...versions, ...status } });
  return patchFor(editsFor(request, given).edits);
}

const held = {
  spec: { targetVersion: '2', suspend: true, operators: { db: { suspend: true } } },
  updateTargetStage: 'data',
};

it.each<[Request, object, object]>([
  [{ command: 'upgrade' }, {}, {}],
  [{ command: 'upgrade' }, held, { spec: { targetVersion: null, suspend: null }, ...annotations({ [GATE]: null }) }],
  [
    { command: 'upgrade', pin: true, until: 'core' },
    {},
    { spec: { targetVersion: '3' }, ...annotations({ [GATE]: 'core' }) },
  ],
  [{ command: 'upgrade', to: '2' }, {}, { spec: { targetVersion: '2' } }],
  [{ command: 'promote' }, { updateTargetStage: 'data' }, annotations({ [GATE]: 'core' })],
  [{ command: 'promote' }, { updateTargetStage: 'core' }, annotations({ [GATE]: null })],
  [{ command: 'promote' }, { deploymentStage: 'infrastructure-only' }, annotations({ [GATE]: 'core', [PAUSE]: null })],
  [
    { command: 'resume' },
    held,
    { spec: { suspend: null, operators: { db: { suspend: null } } }, ...annotations({ [GATE]: null }) },
  ],
  [{ command: 'resume', operator: 'db' }, held, { spec: { operators: { db: { suspend: null } } } }],
  [{ command: 'rollback' }, { status: { targetVersion: '3' } }, { spec: { targetVersion: '2' } }],
  [
    { command: 'rollback' },
    { spec: { targetVersion: '2' }, status: past('1 3 Stalled', '1 2 Ready') },
    { spec: { targetVersion: '1' } },
  ],
])('%j on %j', (request, given, patch) => {
  expect(edit(request, given)).toEqual(patch);
});

it.each<[string, object]>([
  ['is blocked', { status: past('1 2 Ready') }],
  ['was given up', { status: past('1 2 Ready', '2 3 Stalled', '2 2 Ready') }],
  [
    'waits for its controller',
    { spec: { payloadDigest: 'new' }, status: { ...past('1 2 Ready'), availableVersion: '2', payloadDigest: 'old' } },
  ],
])('rolls back to the version that runs, and no further, if the update %s', (_, given) => {
  expect(edit({ command: 'rollback' }, given)).toEqual({ spec: { targetVersion: '2' } });
});

it('does not undo a rollback that nothing has seen yet', () => {
  const requests = { asker: { manager: 'bindata-rollback' } };
  const given = { spec: { targetVersion: '1' }, requests, status: { ...past('1 2 Ready'), observedGeneration: 0 } };
  expect(edit({ command: 'rollback' }, given)).toEqual({});
});

it.each<[Request, string]>([
  [{ command: 'upgrade', to: '4' }, 'there is no version "4"'],
  [{ command: 'promote' }, 'there is no gate to move'],
  [{ command: 'rollback' }, 'no other version is known to have been ready'],
  [{ command: 'suspend', operator: 'bd' }, 'there is no operator "bd"'],
  [{ command: 'suspend', operator: 'db' }, 'cannot suspend one operator'],
])('refuses %j', (request, message) => {
  expect(() => edit(request, { status: { availableVersion: '2' } })).toThrow(message);
});

it('says so if there is no status to go by', () => {
  expect(() => editsFor({ command: 'upgrade' }, installation())).toThrow('status names no version yet');
});
