/** The steps with which operators leave OLM, before and after the engine adopts them. */
import type { Plurals } from '../../core/install/permissions.ts';
import { at } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { isTerminating, metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { groupOf, identityOf, isKind, labelOf, refOf, type KubeObject } from '../../core/kube/object.ts';
import { bindingView, roleView, type Permission } from '../../core/kube/rbac.ts';
import { isSelected, requirementsOf } from '../../core/kube/selectors.ts';
import { summarize } from '../../core/lists.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { binds, isApiRole, isInPayload, isMarked, isOperatorGroupRole } from '../compare/olm-leftovers.ts';
import { madeByOlm, reasonsToStay } from '../compare/olm-leftovers.ts';
import { csvsOf, describeObject, subscriptionsOf } from '../compare/olm-operators.ts';
import { conversionCrdsOf } from '../model/olm-patches.ts';
import { MIGRATING, OLM_OWNER, owningCsvOf, type OfOperator, type OlmState, type OlmStep } from '../model/olm.ts';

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
      return { ...about(it), action: 'keepAccess', body: it.object, why };
    }),
    ...csvs.flatMap(stop),
  ];
}

/** Once OLM has stopped, nothing that is detached is taken back. */
export function planRelease(state: OlmState, payload: Payload): OlmStep[] {
  return [
    ...detachments(madeByOlm(state, payload), payload, 'it has to outlast the ClusterServiceVersion'),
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

const VERBS: Readonly<Record<OlmStep['action'], readonly string[]>> = {
  delete: ['delete'],
  deleteCsv: ['delete'],
  releaseCsv: ['get', 'delete', 'patch'],
  keepAccess: ['create'],
  holdCsv: ['get', 'patch'],
  detach: ['get', 'patch'],
  trust: ['get', 'patch'],
  keep: ['get', 'patch'],
  allowAdoption: ['patch'],
  endAdoption: ['patch'],
};

/** Even a label on a role or binding is refused to whoever could not have granted what it grants. */
export function permissionsForOlm(steps: readonly OlmStep[], { objects }: OlmState, plurals: Plurals): Permission[] {
  const found = new Map(objects.map((object) => [identityOf(refOf(object)), object]));
  return steps.flatMap((step) => {
    const { action, ref } = step;
    const may = (verb: string, { name, kind }: { name?: string; kind: string } = ref): Permission => {
      const resource = plurals({ ...ref, kind });
      return {
        verb,
        group: groupOf(ref),
        resource,
        namespace: ref.namespace,
        name: verb === 'create' ? undefined : name,
      };
    };
    const own = VERBS[action].map((verb) => may(verb));
    if (action === 'delete') return own;
    if (isKind(ref, ...kinds.ROLES)) return [...own, may('escalate')];
    const binding = action === 'keepAccess' ? step.body : found.get(identityOf(ref));
    return isKind(ref, ...kinds.BINDINGS) ? [...own, may('bind', bindingView(binding).roleRef)] : own;
  });
}

export function describeOlmStep(step: OlmStep): string {
  switch (step.action) {
    case 'delete':
    case 'deleteCsv':
      return 'deletes it';
    case 'keepAccess':
      return 'creates it';
    case 'holdCsv': {
      const conversion = `, and takes the conversion of ${summarize(step.conversionCrds)} out of it so that it stays on`;
      return `adds the finalizer ${MIGRATING}${step.conversionCrds.length > 0 ? conversion : ''}`;
    }
    case 'detach':
      return 'detaches it from OLM';
    case 'releaseCsv':
      return 'lets it go, without whatever else it owns';
    case 'trust':
      return 'has it trust the new certificate too';
    case 'keep':
      return "keeps it, without OLM's labels";
    case 'allowAdoption':
      return 'sets spec.adopt';
    case 'endAdoption':
      return 'unsets spec.adopt';
  }
}
