/** OLM's objects as `bindata migrate` reads them, and the writes with which it leaves OLM. */
import type { IndexedOperator } from '../../core/generated/index.ts';
import type { JsonObject } from '../../core/json/json.ts';
import { fields, listOf, mapping, number, text, texts, withDefault, withJson } from '../../core/json/view.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { isKind, labelOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { LEFT_BY_OLM } from '../../core/names.ts';

const olmKind = (version: string, kind: string): Kind => ({ apiVersion: `operators.coreos.com/${version}`, kind });

export const CSV = olmKind('v1alpha1', 'ClusterServiceVersion');
export const SUBSCRIPTION = olmKind('v1alpha1', 'Subscription');
export const OPERATOR = olmKind('v1', 'Operator');
export const OPERATOR_CONDITION = olmKind('v2', 'OperatorCondition');

export const OLM_FINALIZER = 'operators.coreos.com/csv-cleanup';
export const OLM_MANAGED = 'olm.managed';
export const OLM_OWNER = 'olm.owner';
export const OLM_OWNER_KIND = 'olm.owner.kind';
export const OLM_OWNER_NAMESPACE = 'olm.owner.namespace';
export const OLM_COPIED_FROM = 'olm.copiedFrom';
/** The key in which OLM's certificate Secret has its CA. */
export const OLM_CA_KEY = 'olmCAKey';
/** Begins the label that ties an object to the Operator object whose name follows. */
export const OLM_COMPONENT = 'operators.coreos.com/';

const word = withDefault(text, '');
const crdsView = listOf(fields({ name: word }));

export const csvView = fields({
  spec: fields({
    version: text,
    customresourcedefinitions: fields({ owned: crdsView, required: crdsView }),
    apiservicedefinitions: fields({ owned: listOf(fields({ group: word, version: word, deploymentName: word })) }),
    install: fields({ spec: fields({ deployments: listOf(fields({ name: word })) }) }),
    webhookdefinitions: listOf(
      withJson({ type: text, deploymentName: word, containerPort: withDefault(number, 443), conversionCRDs: texts }),
    ),
  }),
  status: fields({ reason: text }),
});

export const subscriptionView = fields({
  spec: fields({ name: word, config: withDefault(mapping, {}) }),
  status: fields({ installedCSV: text, currentCSV: text }),
});

/** The name of the ClusterServiceVersion among an object's owners. */
export const owningCsvOf = (object: KubeObject): string | undefined =>
  metadataOf(object).ownerReferences.find((owner) => isKind(owner, CSV))?.name;

/** Whether OLM has the object, or had it until `migrate` detached it. */
export const isFromOlm = (object: KubeObject): boolean =>
  owningCsvOf(object) !== undefined || labelOf(object, LEFT_BY_OLM) !== undefined;

/** What the cluster holds of OLM's. Without OLM the first two are empty. */
export type OlmState = {
  /** Without the copies that OLM puts into the watched namespaces. */
  readonly csvs: readonly KubeObject[];
  readonly subscriptions: readonly KubeObject[];
  /** Every object of the kinds that OLM makes, whoever made it. */
  readonly objects: readonly KubeObject[];
};

/** One of OLM's objects, and the operator of the payload that it is for. */
export type OfOperator = { readonly object: KubeObject; readonly operator: IndexedOperator };

/** One write of `migrate` that is not the engine's. */
export type OlmStep = { readonly ref: ObjectRef; readonly operator?: string; readonly why: string } & (
  | { readonly action: 'delete' | 'deleteCsv' | 'releaseCsv'; readonly uid?: string }
  | { readonly action: 'create'; readonly body: JsonObject }
  | { readonly action: 'holdCsv'; readonly conversionCrds: readonly string[] }
  | { readonly action: 'detach'; readonly installation: string }
  /** A forecast does not know the certificates yet. */
  | { readonly action: 'trust'; readonly certificates?: string }
  | { readonly action: 'keep' | 'allowAdoption' | 'endAdoption' }
);
