/** The steps with which operators leave OLM, before and after the engine adopts them. */
import { at } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { isTerminating, metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { groupOf, identityOf, isKind, labelOf, refOf, type KubeObject } from '../../core/kube/object.ts';
import { roleView } from '../../core/kube/rbac.ts';
import { isSelected, requirementsOf } from '../../core/kube/selectors.ts';
import { injectionRequestsOf, webhooksOf } from '../../core/kube/webhooks.ts';
import { LEFT_BY_OLM, LEFT_FOR, MIGRATING } from '../../core/names.ts';
import { objectOf } from '../../core/payload/facts.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { binds, isApiRole, isInPayload, isMarked, isOperatorGroupRole } from '../compare/olm-leftovers.ts';
import { madeByOlm, reasonsToStay } from '../compare/olm-leftovers.ts';
import { csvsOf, describeObject, subscriptionsOf } from '../compare/olm-operators.ts';
import { conversionCrdsOf } from '../model/olm-patches.ts';
import { OLM_OWNER, owningCsvOf } from '../model/olm.ts';
import type { OfOperator, OlmState, OlmStep } from '../model/olm.ts';

/** OLM's finalizer deletes these by their labels. It goes on to restore a webhook configuration, so those come last. */
const DELETED_BY_LABEL = [kinds.CLUSTER_ROLE, kinds.CLUSTER_ROLE_BINDING, ...kinds.WEBHOOK_CONFIGURATIONS];

type About = Pick<OlmStep, 'ref' | 'operator'>;

const about = ({ object, operator }: OfOperator): About => ({ ref: refOf(object), operator: operator.name });

export const deletion = (it: OfOperator, why: string): OlmStep => ({
  ...about(it),
  action: 'delete',
  uid: uidOf(it.object),
  why,
});

const isAttached = (object: KubeObject, payload: Payload): boolean =>
  !isMarked(object, payload) || labelOf(object, OLM_OWNER) !== undefined || owningCsvOf(object) !== undefined;

const isDeletedByLabel = (object: KubeObject): boolean =>
  isKind(object, ...DELETED_BY_LABEL) && labelOf(object, OLM_OWNER) !== undefined;

function detachments(made: readonly OfOperator[], payload: Payload, why: string): OlmStep[] {
  return made
    .filter(({ object }) => isAttached(object, payload))
    .map((it) => ({ ...about(it), action: 'detach', installation: payload.index.name, why }));
}

/** For those who are bound to an OperatorGroup's role: a role with the part that they would lose, and their bindings. */
function successorsOf(group: KubeObject, csv: KubeObject, objects: readonly KubeObject[]): KubeObject[] {
  const roles = objects.filter((object) => isApiRole(object, csv));
  const clusterRoleSelectors = (roleView(group).aggregationRule?.clusterRoleSelectors ?? []).filter((selector) =>
    roles.some((role) => isSelected(role, requirementsOf(selector))),
  );
  const bindings = objects.filter((object) => isKind(object, ...kinds.BINDINGS) && binds(object, group));
  if (clusterRoleSelectors.length === 0 || bindings.length === 0) return [];
  const renamed = ({ metadata }: KubeObject): string => `${metadata.name}-${csv.metadata.name}`;
  return [
    { ...kinds.CLUSTER_ROLE, metadata: { name: renamed(group) }, aggregationRule: { clusterRoleSelectors } },
    ...bindings.map((binding) => ({
      apiVersion: binding.apiVersion,
      kind: binding.kind,
      metadata: { name: renamed(binding), namespace: binding.metadata.namespace },
      roleRef: { apiGroup: groupOf(group), kind: group.kind, name: renamed(group) },
      subjects: at(binding, 'subjects'),
    })),
  ];
}

type Successor = OfOperator & { readonly group: KubeObject };

function missingSuccessors({ csvs, objects }: OlmState, payload: Payload): Successor[] {
  const existing = new Set(objects.map((object) => identityOf(refOf(object))));
  const groups = objects.filter((object) => isKind(object, kinds.CLUSTER_ROLE) && isOperatorGroupRole(object));
  return csvsOf(csvs, payload)
    .flatMap(({ object: csv, operator }) =>
      groups.flatMap((group) => successorsOf(group, csv, objects).map((object) => ({ object, operator, group }))),
    )
    .filter(({ object }) => !existing.has(identityOf(refOf(object))));
}

/** A new webhook fails every call until its CA is injected. So it is created without rules, which the engine adds later. */
function webhookPreparations({ csvs, objects }: OlmState, payload: Payload): OlmStep[] {
  const existing = new Set(objects.map((object) => identityOf(refOf(object))));
  const leaving = csvsOf(csvs, payload).map(({ operator }) => operator.name);
  return payload.index.objects
    .filter((entry) => isKind(entry, ...kinds.WEBHOOK_CONFIGURATIONS) && !existing.has(identityOf(entry)))
    .flatMap((entry): OlmStep[] => {
      const [configuration, { operator = '' }] = [objectOf(entry, payload), entry];
      const injection = injectionRequestsOf(configuration);
      if (injection.length === 0 || !leaving.includes(operator)) return [];
      const annotations = { ...Object.fromEntries(injection), [LEFT_FOR]: operator };
      const metadata = { name: entry.name, labels: { [LEFT_BY_OLM]: payload.index.name }, annotations };
      const webhooks = webhooksOf(configuration).map(({ json }) => ({ ...json, rules: undefined }));
      const why = 'it has to have its CA before the adoption gives it rules';
      return [{ action: 'create', ref: refOf(configuration), operator, body: { metadata, webhooks }, why }];
    });
}

function holdSteps(csv: OfOperator): OlmStep[] {
  const conversionCrds = conversionCrdsOf(csv.object);
  const isHeld = isTerminating(csv.object) || metadataOf(csv.object).finalizers.includes(MIGRATING);
  const why = 'what OLM made must not go with it';
  return isHeld && conversionCrds.length === 0 ? [] : [{ ...about(csv), action: 'holdCsv', conversionCrds, why }];
}

/** Makes OLM stop, and delete nothing. It does not act on a deleted ClusterServiceVersion that a finalizer holds. */
export function planStop(state: OlmState, payload: Payload): OlmStep[] {
  const csvs = csvsOf(state.csvs, payload);
  const made = madeByOlm(state, payload);
  const endangered = DELETED_BY_LABEL.flatMap((kind) =>
    made.filter(({ object }) => isKind(object, kind) && isDeletedByLabel(object)),
  );
  const stop = (csv: OfOperator): OlmStep[] => [
    ...holdSteps(csv),
    ...detachments(
      endangered.filter(({ object }) => labelOf(object, OLM_OWNER) === csv.object.metadata.name),
      payload,
      'OLM would delete it, and it is still needed',
    ),
    ...(isTerminating(csv.object)
      ? []
      : [
          {
            ...about(csv),
            action: 'deleteCsv',
            uid: uidOf(csv.object),
            why: 'OLM then stops restoring its objects',
          } as const,
        ]),
  ];
  return [
    ...subscriptionsOf(state, payload).map((it) => deletion(it, 'OLM would install the operator again')),
    ...missingSuccessors(state, payload).map((it): OlmStep => {
      const why = `OLM will take the operator's kinds out of ${describeObject(it.group)}, to which users are bound`;
      return { ...about(it), action: 'create', body: it.object, why };
    }),
    ...webhookPreparations(state, payload),
    ...csvs.flatMap(stop),
  ];
}

/** Once OLM has stopped, nothing that is detached is taken back. */
export function planRelease(state: OlmState, payload: Payload): OlmStep[] {
  // Without a ClusterServiceVersion, a Deployment's labels are all that lead to the rest.
  const isLast = ({ object }: OfOperator): number => Number(isKind(object, kinds.DEPLOYMENT));
  const made = madeByOlm(state, payload).toSorted((a, b) => isLast(a) - isLast(b));
  return [
    ...detachments(made, payload, 'it has to outlast the ClusterServiceVersion'),
    ...csvsOf(state.csvs, payload).map((csv): OlmStep => ({
      ...about(csv),
      action: 'releaseCsv',
      uid: uidOf(csv.object),
      why: 'nothing depends on it now',
    })),
  ];
}

/** An object of the payload loses our mark as it is adopted, unless it is one that install/ applies. */
export function planCleanUp(state: OlmState, payload: Payload): OlmStep[] {
  const made = madeByOlm(state, payload);
  const leftovers = made.filter(({ object }) => !isInPayload(object, payload));
  const successors = missingSuccessors(state, payload).map(({ object }) => object);
  const reasons = reasonsToStay(leftovers, [...state.objects, ...successors], payload);
  return made.map((it) => {
    const why = isInPayload(it.object, payload) ? 'the payload has it' : reasons.get(identityOf(refOf(it.object)));
    return why ? { ...about(it), action: 'keep', why } : deletion(it, 'OLM made it, and the payload has no use for it');
  });
}

export const REPLACED = "the payload's webhooks have taken over";
export const NEW_CERTIFICATE = "it stays in force while the operator's Pods change certificates";

export type OlmForecast = { readonly before: readonly OlmStep[]; readonly after: readonly OlmStep[] };

/** All steps, as they will be if nobody else changes anything: those before the adoption, and those during and after. */
export function forecastOlm(state: OlmState, payload: Payload): OlmForecast {
  const stop = planStop(state, payload);
  const detached = new Set(stop.flatMap(({ action, ref }) => (action === 'detach' ? identityOf(ref) : [])));
  const release = planRelease(state, payload).filter(({ ref }) => !detached.has(identityOf(ref)));
  const adopted = new Set(payload.index.objects.map(identityOf));
  const cleanUp = planCleanUp(state, payload).filter(({ ref }) => !adopted.has(identityOf(ref)));
  const after = cleanUp.flatMap((step): OlmStep[] => {
    const { ref, operator } = step;
    if (!isKind(ref, ...kinds.WEBHOOK_CONFIGURATIONS)) return [step];
    return [
      { ref, operator, action: 'trust', why: NEW_CERTIFICATE },
      { ...step, why: REPLACED },
    ];
  });
  return { before: [...stop, ...release], after };
}
