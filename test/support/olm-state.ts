import type { OlmState } from '../../controller/model/olm.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { deployment, widgetCrd } from './product.ts';
import { release } from './snapshot.ts';

/** Inputs for the pure parts of `migrate`. OLM runs the operator `db` as `db.v1.0.0` in the namespace `ns`. */
const OLM = 'operators.coreos.com/v1alpha1';
export const RBAC = 'rbac.authorization.k8s.io/v1';
export const WIDGETS = 'widgets.db.example.com';
export const LABELLED = { labels: { 'olm.owner': 'db.v1.0.0', 'olm.owner.namespace': 'ns' } };
export const OWNED = {
  namespace: 'ns',
  ownerReferences: [{ apiVersion: OLM, kind: 'ClusterServiceVersion', name: 'db.v1.0.0', uid: 'csv' }],
};
export const MARKED = { labels: { 'bindata.dev/left-by-olm': 'model' }, annotations: { 'bindata.dev/left-for': 'db' } };

export const object = (apiVersion: string, kind: string, name: string, metadata = {}, rest = {}): any => ({
  apiVersion,
  kind,
  metadata: { name, uid: `uid-${name}`, ...metadata },
  ...rest,
});

export function csv(spec = {}, metadata = {}) {
  const own = {
    version: '1.0.0',
    customresourcedefinitions: { owned: [{ name: WIDGETS }] },
    install: { spec: { deployments: [{ name: 'db' }] } },
  };
  const place = { namespace: 'ns', finalizers: ['operators.coreos.com/csv-cleanup'], ...metadata };
  return object(OLM, 'ClusterServiceVersion', 'db.v1.0.0', place, { spec: { ...own, ...spec } });
}

export const subscription = (metadata = {}, spec = {}, status: object = { installedCSV: 'db.v1.0.0' }) =>
  object(OLM, 'Subscription', 'sub', { namespace: 'ns', ...metadata }, { spec: { name: 'package', ...spec }, status });

export const stateOf = (rest: Partial<OlmState> = {}): OlmState => ({
  csvs: [csv()],
  subscriptions: [],
  objects: [],
  ...rest,
});

export function dbPayload(objects: object[] = [], operator = {}): Payload {
  const payload = release('1', [deployment('db'), widgetCrd('db'), ...objects]);
  const operators = payload.index.operators.map((it) => ({
    ...it,
    namespace: 'ns',
    format: 'bundle',
    version: '1.0.0',
    ...operator,
  }));
  return { ...payload, index: { ...payload.index, operators } };
}
