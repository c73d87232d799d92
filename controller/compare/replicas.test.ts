import { expect, it } from 'vitest';
import { deployment } from '../../test/support/product.ts';
import { bare, release } from '../../test/support/snapshot.ts';
import { keepingReplicas } from './replicas.ts';

it.each([
  ['HorizontalPodAutoscaler', 'api', 'bindata', undefined, 3],
  ['ScaledObject', 'api', 'bindata', 1, 3],
  ['HorizontalPodAutoscaler', 'api', 'bindata', 5, 5],
  ['HorizontalPodAutoscaler', 'web', 'bindata', undefined, undefined],
  ['HorizontalPodAutoscaler', 'api', 'kubectl', undefined, undefined],
])(
  'keeps the replicas for a %s of %s, as set by %s, if %s are asked for',
  (kind, name, manager, replicas, expected) => {
    const payload = release('1', [bare('autoscaling/v2', kind, 'a', { spec: { scaleTargetRef: { name } } })]);
    const managedFields = [{ manager, operation: 'Apply', fieldsV1: { 'f:spec': { 'f:replicas': {} } } }];
    const metadata = { name: 'api', namespace: payload.index.objects[0]!.namespace, managedFields };
    const [wanted, live]: any[] = [replicas, 3].map((count) => ({
      ...deployment('api', { spec: { replicas: count } }),
      metadata,
    }));
    expect((keepingReplicas(wanted, live, payload) as any).spec.replicas).toBe(expected);
    expect(keepingReplicas(wanted, live, payload, { isOverridden: true })).toBe(wanted);
    const adopted: any = keepingReplicas(wanted, live, payload, { isAdopting: true });
    expect(adopted.spec.replicas).toBe(name === 'api' ? (expected ?? 3) : replicas);
  },
);
