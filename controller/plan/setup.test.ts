import { expect, it } from 'vitest';
import { API_FORMAT, API_FORMAT_ANNOTATION } from '../../core/install/crds.ts';
import { configMap, widgetCrd } from '../../test/support/product.ts';
import { bare, installation, live, release } from '../../test/support/snapshot.ts';
import { asRequested, planHome, planInstallation, planOwnObject, type Gates } from './setup.ts';

const payload = release('2', []);
const gated = installation({
  deploymentStage: 'infrastructure-only',
  updateTargetStage: 'data',
  spec: { adopt: true },
});

it.each<[Gates, string | undefined, string | undefined]>([
  [{}, 'infrastructure-only', 'data'],
  [{ targetStage: 'core' }, 'infrastructure-only', 'core'],
  [{ resume: true }, undefined, undefined],
  [{ resume: true, targetStage: 'core' }, undefined, 'core'],
  [{ resume: true, infrastructureOnly: true }, 'infrastructure-only', undefined],
])('with the flags %j, sets the gates to %s and %s', (gates, deploymentStage, updateTargetStage) => {
  const spec = { adopt: true, payloadDigest: payload.index.digest };
  expect(asRequested(gated, payload, gates)).toEqual({ ...gated, spec, deploymentStage, updateTargetStage });
});

const status: any = { stages: [{ name: 'legacy' }] };

it.each([
  [undefined, 'cor', /no stage "cor".*Did you mean "core"/s],
  [installation({ status }), 'legacy', /no stage "legacy"/],
  [installation({ status: { namespace: 'old' } }), undefined, /in old, not in ns.*uninstall first/],
])('refuses a wrong stage or namespace: %#', (existing, targetStage, message) => {
  expect(() => asRequested(existing, payload, { targetStage })).toThrow(message);
});

it('accepts a stage of the pinned version', () => {
  const pinned = installation({ spec: { targetVersion: '1' }, status });
  expect(asRequested(pinned, payload, { targetStage: 'legacy' }).updateTargetStage).toBe('legacy');
});

const current = asRequested(gated, payload, {});

it.each([
  [
    'creates a missing Installation',
    undefined,
    { targetStage: 'core' },
    [
      {
        action: 'createInstallation',
        body: { metadata: { name: 'model', annotations: { 'bindata.dev/update-target-stage': 'core' } } },
      },
    ],
  ],
  [
    'names a new payload',
    gated,
    {},
    [{ action: 'patchInstallation', body: { spec: { payloadDigest: payload.index.digest } } }],
  ],
  [
    'removes a gate with a null',
    current,
    { resume: true },
    [{ body: { metadata: { annotations: { 'bindata.dev/update-target-stage': null } } } }],
  ],
  ['leaves an Installation that is as asked', current, {}, []],
])('%s', (_, existing, gates, expected) => {
  expect(planInstallation(existing, asRequested(existing, payload, gates))).toMatchObject(expected);
});

it("makes the namespace from the payload's file if it has one", () => {
  const namespace = bare('v1', 'Namespace', 'ns');
  const own = release('2', [namespace]);
  expect(planHome(own)).toMatchObject({ action: 'setUp', body: [...own.files.values()][0] });
  expect(planHome(payload)).toMatchObject({ action: 'setUp', body: namespace });
});

it('writes an object of its own only if it is missing or out of date', () => {
  const [{ body, why }] = planOwnObject(configMap('a'), undefined) as [any];
  expect(why).toContain('missing');
  expect(planOwnObject(configMap('a'), body)).toEqual([]);
  expect(planOwnObject(configMap('a', { b: 'c' }), body)).toMatchObject([
    { why: expect.stringContaining('out of date') },
  ]);
});

it('does not overwrite the CRD of a newer release', () => {
  const newer = live(widgetCrd('x'), { annotations: { [API_FORMAT_ANNOTATION]: `${API_FORMAT + 1}` } });
  expect(() => planOwnObject(widgetCrd('x'), newer)).toThrow(/Upgrade bindata/);
});
