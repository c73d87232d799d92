import { SERVICE_ACCOUNT } from '../../core/kube/kinds.ts';
import { namespaceOf } from '../../core/kube/object.ts';
import { bindingView, type SubjectView } from '../../core/kube/rbac.ts';
import { describeObject, ofKind, type Manifest, type Transform } from '../model/manifest.ts';
import { mapSubjects, PLACEHOLDERS } from './namespace.ts';

/**
 * Manifests whose account names no namespace must still name one in a ClusterRoleBinding, and so name a sample one.
 * Left there, the operator would have no rights, and whoever could create an account in that namespace would get them.
 */
export const followAccounts: Transform = (manifests, { format, namespace, settings, warn }) => {
  if (format === 'bundle') return manifests;
  const accounts = ofKind(manifests, SERVICE_ACCOUNT).map(({ object }) => object);

  const follow = ({ object, origin }: Manifest, subject: SubjectView): string | undefined => {
    const namesakes = accounts.filter(({ metadata }) => metadata.name === subject.name);
    const homes = namesakes.map((account) => namespaceOf(account) ?? namespace);
    const isAtHome = (other: SubjectView): boolean =>
      other.name === subject.name && [...homes, ...PLACEHOLDERS].includes(other.namespace || namespace);
    if (subject.kind !== SERVICE_ACCOUNT.kind || homes.length === 0) return undefined;
    // A binding that reaches the account already has its other subjects on purpose.
    if (bindingView(object).subjects.some(isAtHome)) return undefined;
    if (format !== 'helm' && namesakes.every((account) => namespaceOf(account) === undefined)) return namespace;
    warn({
      ...origin,
      message: `${describeObject(object)} is for the account ${subject.name} in ${subject.namespace}, but ${settings.name} has its own elsewhere`,
      remedy: "If the operator's own is meant, change the subject with a patch.",
    });
    return undefined;
  };
  return manifests.map((manifest) => ({
    ...manifest,
    object: mapSubjects(manifest.object, (subject) => {
      const moved = follow(manifest, subject);
      return moved === undefined ? subject.json : { ...subject.json, namespace: moved };
    }),
  }));
};
