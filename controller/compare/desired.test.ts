import { expect, it } from 'vitest';
import { configMap, deployment, secret, webhooks } from '../../test/support/product.ts';
import { bare, installation, live, managed, release, sourceIn } from '../../test/support/snapshot.ts';
import { asSuccessor } from '../model/change.ts';
import { desire } from './desired.ts';

const desired = (object: object, spec = {}, existing?: ReturnType<typeof live>): any =>
  desire(sourceIn(release('1', [object])), existing, installation({ spec }), (workload) => workload);

it('leaves most files unparsed, and hashes them by their content', () => {
  expect(desired(configMap('a')).object).toBeUndefined();
  expect(desired(configMap('a')).hash).not.toBe(desired(configMap('a', { b: 'c' })).hash);
});

it.each([webhooks('a'), bare('apiregistration.k8s.io/v1', 'APIService', 'a')])(
  'has the Installation own a $kind',
  (object) => {
    expect(desired(object).object.metadata.ownerReferences).toEqual([
      { apiVersion: 'bindata.dev/v1alpha1', kind: 'Installation', name: 'model', uid: 'uid-model' },
    ]);
  },
);

it('moves stringData into data, over what is there, as the server does', () => {
  const { object } = desired({
    ...secret('a', 'old'),
    data: { password: 'b2xk', user: 'bWU=' },
    stringData: { password: 'né' },
  });
  expect([object.data, object.stringData]).toEqual([{ password: 'bsOp', user: 'bWU=' }, undefined]);
});

it('keeps a finished Job from deleting itself', () => {
  const job = bare('batch/v1', 'Job', 'a', { spec: { ttlSecondsAfterFinished: 0, backoffLimit: 1 } });
  expect(desired(job).object.spec).toEqual({ backoffLimit: 1 });
});

it.each([
  ['kube-controller-manager', undefined, undefined],
  ['kube-controller-manager', 5, 5],
  ['kubectl', undefined, 2],
])('once %s has scaled a workload whose override is %s, wants %s replicas', (manager, replicas, expected) => {
  const object = deployment('db', { spec: { replicas: 2 } });
  const scaled = live(object, { managedFields: [managed(manager, ['spec.replicas'], { subresource: 'scale' })] });
  expect(desired(object, { operators: { db: { replicas } } }, scaled).object.spec.replicas).toBe(expected);
});

it('gives fields away, but not the hashes of Secrets, and sets them on a successor', () => {
  const object: any = deployment('db');
  const stamp = { 'bindata.dev/secret-hashes': 'login=1' };
  object.spec.template.metadata.annotations = { ...stamp, theirs: '1' };
  const ignoreFields = [{ kind: 'Deployment', paths: ['spec.template.metadata.annotations'] }];
  const write: any = { desired: desired(object, { ignoreFields }, live(object)) };
  const sent = [write, asSuccessor(write)].map((one) => one.desired.object.spec.template.metadata.annotations);
  expect(sent).toEqual([stamp, { ...stamp, theirs: '1' }]);
});
