/** What each step of `migrate` does in words, and the permissions that it takes. */
import type { Plurals } from '../../core/install/permissions.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { groupOf, identityOf, isKind, refOf } from '../../core/kube/object.ts';
import { bindingView, type Permission } from '../../core/kube/rbac.ts';
import { summarize } from '../../core/lists.ts';
import { MIGRATING } from '../../core/names.ts';
import type { OlmState, OlmStep } from '../model/olm.ts';

const VERBS: Readonly<Record<OlmStep['action'], readonly string[]>> = {
  delete: ['delete'],
  deleteCsv: ['delete'],
  releaseCsv: ['get', 'delete', 'patch'],
  create: ['create'],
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
    const binding = action === 'create' ? step.body : found.get(identityOf(ref));
    return isKind(ref, ...kinds.BINDINGS) ? [...own, may('bind', bindingView(binding).roleRef)] : own;
  });
}

export function describeOlmStep(step: OlmStep): string {
  switch (step.action) {
    case 'delete':
    case 'deleteCsv':
      return 'deletes it';
    case 'create':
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
