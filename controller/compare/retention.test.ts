import { expect, it } from 'vitest';
import { refOf } from '../../core/kube/object.ts';
import { configMap, role, widget, widgetCrd } from '../../test/support/product.ts';
import { bare, live, record, release } from '../../test/support/snapshot.ts';
import { formatFor } from '../model/records.ts';
import { keptNotice, released, whyRecordIsKept } from './retention.ts';

const [map, resource] = [configMap('a'), widget('x', 'a')];
const marked = { ...map, metadata: { name: 'a', annotations: { 'helm.sh/resource-policy': 'keep' } } };
const LISTED = { replaceableKinds: ['Widget.x.example.com'] };

it.each<[string, object, object, string | undefined, number]>([
  ['an object that was in use', map, {}, undefined, 2],
  ['an object that the payload marked', marked, {}, 'it is marked helm.sh/resource-policy: keep', 2],
  ["a custom resource of an operator's source", resource, {}, 'its kind counted as holding data when it left', 2],
  [
    'a custom resource from "resources"',
    resource,
    { phase: 'resources' },
    'its kind counted as holding data when it left',
    1,
  ],
  ['a CRD', widgetCrd('x'), {}, 'it holds data', 1],
])(
  'remembers without the payload whether %s may go, in a format that says so',
  (_, object, recorded, because, format) => {
    const kept = released(record(object, recorded), release('1', [object]), {});
    expect(released(kept, undefined, LISTED)).toEqual(kept);
    expect(whyRecordIsKept(kept, live(object, { annotations: {} }), undefined, LISTED)).toBe(because);
    expect([formatFor([record(object)]), formatFor([kept])]).toEqual([1, format]);
  },
);

it.each([
  [map, 'it, run: kubectl delete configmap a --namespace ns'],
  [role("it's mine"), `it, run: kubectl delete role.rbac.authorization.k8s.io 'it'\\''s mine' --namespace ns`],
  [bare('v1', 'Namespace', 'a'), 'it and all in it, run: kubectl delete namespace a'],
  [
    widgetCrd('x'),
    'it and every resource of its kind, run: kubectl delete customresourcedefinition.apiextensions.k8s.io widgets.x.example.com',
  ],
])('says how to remove a $kind', (object, expected) => {
  expect(keptNotice(refOf(live(object)), 'of this').message.split('because of this. To remove ')[1]).toBe(expected);
});
