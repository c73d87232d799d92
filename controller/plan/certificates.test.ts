import { describe, expect, it } from 'vitest';
import { managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { deployment, webhooks } from '../../test/support/product.ts';
import { actions, bare, COMPLETE, EXEMPT, live, OURS, plan, release, ROLLING } from '../../test/support/snapshot.ts';
import { CSV } from '../model/olm.ts';
import { objectsOf } from '../model/plan.ts';

const BETA = 'service.beta.openshift.io';
const app = (tag = '1') =>
  deployment('app', { tag, pod: { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] } });
const certificate = (issuer = 'a', spec = {}) =>
  bare('cert-manager.io/v1', 'Certificate', 'request', {
    spec: { secretName: 'tls', issuerRef: { name: issuer }, ...spec },
  });
const annotations = { [`${BETA}/serving-cert-secret-name`]: 'tls' };
const service = { ...bare('v1', 'Service', 'request'), metadata: { name: 'request', annotations } };
const secret = (metadata = {}, ...keys) =>
  live(bare('v1', 'Secret', 'tls', { valueKeys: ['tls.crt', 'tls.key', ...keys] }), metadata);
const failed = (error, tries) =>
  live(service, {
    annotations: {
      ...annotations,
      [`${BETA}/serving-cert-generation-error`]: error,
      [`${BETA}/serving-cert-generation-error-num`]: tries,
    },
  });

const CERT_MANAGERS = { annotations: { 'cert-manager.io/certificate-name': 'request' } };
const CSVS = { ownerReferences: [{ ...CSV, name: 'app', uid: 'csv' }] };
const issuedFor = (uid) => ({ annotations: { [`${BETA}/originating-service-uid`]: uid } });

describe('a Secret that is there first', () => {
  it.each([
    ["OLM's", certificate(), secret(CSVS, 'olmCAKey'), true],
    ["OLM's, orphaned", certificate(), secret({}, 'olmCAKey'), true],
    ["OLM's, overwritten and still owned", certificate(), secret({ ...CSVS, ...CERT_MANAGERS }, 'olmCAKey'), true],
    ["OLM's, overwritten and orphaned", certificate(), secret(CERT_MANAGERS, 'olmCAKey'), false],
    ["OLM's, with a value of someone else", certificate(), secret(CSVS, 'password'), false],
    ["OLM's, exempt", certificate(), secret({ ...CSVS, ...EXEMPT }), false],
    ["OLM's, for a CA", certificate('a', { isCA: true }), secret(CSVS), false],
    ['unknown to cert-manager', certificate(), secret(), false],
    ['unknown to the service CA', service, secret(), false],
    ["cert-manager's, for the service CA", service, secret(CERT_MANAGERS), true],
    ["an earlier Service's", service, secret(issuedFor('earlier')), true],
  ])('%s', (_, request, found, isDeleted) => {
    const { changes } = plan({ payload: release('1', [request, app()]), live: [found] });
    expect(actions(changes).includes('prune tls')).toBe(isDeleted);
    expect(actions(changes).includes('create app')).toBe('spec' in request && 'isCA' in request.spec);
  });

  it.each([
    ['2026-01-01T00:00:01Z', ['prune tls']],
    ['2026-01-01T00:01:00Z', []],
  ])('is not deleted again and again, if a rival made it at %s', (creationTimestamp, expected) => {
    const asking = live(service, { managedFields: [{ ...OURS, time: '2026-01-01T00:00:00Z' }] });
    const found = secret({ ...CERT_MANAGERS, creationTimestamp });
    const records = { request: { seal: managedFieldsHash(asking) } };
    const planned = plan({ installed: release('1', [service]), live: [asking, found], records });
    expect(actions(planned.changes)).toEqual(expected);
    expect(objectsOf(planned).some(({ health }) => health.state === 'stalled')).toBe(expected.length === 0);
  });
});

describe('a workload', () => {
  const ready = (object) => live(object, {}, { conditions: [{ type: 'Ready', status: 'True' }] });

  it('is created at once where there is no Secret to start on', () => {
    expect(actions(plan({ payload: release('1', [certificate(), app()]) }).changes)).toContain('create app');
  });

  it.each([
    ['after the certificate of a new issuer', 'b', ['update request']],
    ['at once under the same issuer', 'a', ['update app']],
  ])('is restarted %s', (_, issuer, expected) => {
    const [installed, payload] = [release('1', [certificate(), app()]), release('2', [certificate(issuer), app('2')])];
    expect(actions(plan({ installed, payload, live: [ready(certificate()), secret(CERT_MANAGERS)] }).changes)).toEqual(
      expected,
    );
  });

  it('waits, with its Service, until the Certificate that the service CA replaces is pruned', () => {
    const [installed, payload] = [release('1', [certificate(), app()]), release('2', [service, app('2')])];
    const { changes } = plan({ installed, payload, live: [secret(CERT_MANAGERS)] });
    expect(changes.map(({ action, ref }) => `${action} ${ref.kind}`)).toEqual(['prune Certificate']);
  });
});

describe("the service CA's error", () => {
  const installed = release('1', [service]);

  it('is quoted as Stalled', () => {
    expect(objectsOf(plan({ installed, live: [failed('exceeded quota', '10')] }))[0].health).toMatchObject({
      state: 'stalled',
      message: expect.stringContaining('"exceeded quota"'),
    });
  });

  it('is cleared once the Secret that caused it has gone', () => {
    const { steps } = plan({ installed, live: [failed('does not have corresponding service UID', '10')] });
    expect(actions(steps)).toContain('removeFields request');
  });
});

describe('a webhook configuration', () => {
  const configuration = (client = {}, marks = {}) => ({
    ...webhooks('hooks'),
    metadata: { name: 'hooks', annotations: marks },
    webhooks: [{ name: 'a', clientConfig: { service: { namespace: 'ns', name: 'app' }, ...client } }],
  });

  it.each([
    ['with no CA goes ahead once the Pods exist', configuration(), ROLLING, true],
    ['with no CA waits for the Pods to exist', configuration(), { observedGeneration: 1 }, false],
    ['with a CA waits', configuration({ caBundle: 'Y2E=' }), ROLLING, false],
    ['that a provider injects waits', configuration({}, { 'cert-manager.io/inject-ca-from': 'ns/a' }), ROLLING, false],
    [
      'goes ahead if ownCa says so',
      configuration({ caBundle: 'Y2E=' }, { 'bindata.dev/own-ca': 'true' }),
      ROLLING,
      true,
    ],
    ['waits if ownCa says so', configuration({}, { 'bindata.dev/own-ca': 'false' }), ROLLING, false],
  ])('%s', (_, object, status, isEarly) => {
    const [installed, payload] = [release('1', [deployment('app')]), release('2', [deployment('app'), object])];
    const { changes } = plan({ installed, payload, live: [live(deployment('app'), {}, status)] });
    expect(actions(changes)).toEqual(isEarly ? ['create hooks'] : []);
  });
});

describe('a webhook that covers its own Pods', () => {
  const front = bare('v1', 'Service', 'front', { spec: { selector: { app: 'app' } } });
  const endpoint = live(bare('discovery.k8s.io/v1', 'EndpointSlice', 'a', { endpoints: [{}] }), {
    labels: { 'kubernetes.io/service-name': 'front' },
  });
  const rules = [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }];
  const NO_POD = { observedGeneration: 1 };
  const refused = (message) => ({ ...COMPLETE, updatedReplicas: 0, conditions: [{ type: 'ReplicaFailure', message }] });

  it.each([
    ['has no Pod', {}, NO_POD, [], true],
    ['has conditions of its own', { matchConditions: [{ name: 'a', expression: 'true' }] }, NO_POD, [], true],
    ['has a Pod that is not trusted', {}, refused('failed calling webhook "a": x509'), [endpoint], true],
    ['denies the Pod', {}, refused('admission webhook "a" denied the request'), [endpoint], false],
    ['has a Pod that is not ready', {}, ROLLING, [], false],
    ['fails open', { failurePolicy: 'Ignore' }, NO_POD, [], false],
    ['selects other Pods', { objectSelector: { matchLabels: { a: 'b' } } }, NO_POD, [], false],
  ])('and %s', (_, rest, status, others, isOpened) => {
    const hook = { name: 'a', clientConfig: { service: { namespace: 'ns', name: 'front' } }, rules, ...rest };
    const installed = release('1', [deployment('app'), front, { ...webhooks('hooks'), webhooks: [hook] }]);
    const { changes } = plan({ installed, live: [live(deployment('app'), {}, status), ...others] });
    expect(changes.map(({ why }) => why)).toEqual(isOpened ? ['it keeps out the Pods that would serve it'] : []);
  });
});
