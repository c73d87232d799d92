import { dirname, resolve } from 'node:path';
import { sha256 } from '../core/hash.ts';
import { once } from '../core/memoized.ts';
import { stringifyJson, type JsonObject, type Path } from '../core/json/json.ts';
import { mergeByName } from '../core/kube/pods.ts';
import { InputError, suggest, type Place, type Problem } from '../core/problems.ts';
import { stageCondition } from '../core/names.ts';
import { isRange } from '../core/ranges.ts';
import { decodeText } from '../core/yaml/text.ts';
import type { Config, OperatorConfig, OperatorSettings, Patch } from '../core/generated/config.ts';
import type { Stage } from '../core/generated/index.ts';
import { validator } from '../core/json/validate.ts';
import { DEFAULT_CERTIFICATE_DAYS } from '../core/kube/certificates.ts';
import configSchema from '../schemas/config.schema.json' with { type: 'json' };
import { readInput } from '../io/files.ts';
import { parseReference } from '../core/kube/image.ts';
import { withAssignment } from './assignments.ts';
import { envOf } from './env.ts';
import { extended } from './extends.ts';
import { CONFIG_FILE } from './file-name.ts';
import { whereTo } from './misplaced.ts';

const DEFAULT_STAGES = [{ name: 'infrastructure', infrastructure: true }, { name: 'services' }];
const validateConfig = validator<Config>(configSchema);

/** An entry of `operators`, with `defaults` and the patches for all operators filled in. */
export type Operator = {
  readonly settings: OperatorConfig & { readonly stage: string };
  /** The variables of its main container, from all levels of the config. */
  readonly readEnv: () => JsonObject[];
  /** Where a setting stands in the config: in the operator's entry, or under `defaults`. */
  readonly placeOf: (...path: Path) => Place;
  readonly inherits: (setting: keyof OperatorConfig) => boolean;
};

export type LoadedConfig = {
  /** As written, with the files that it extends and the assignments merged in. */
  readonly config: Config;
  readonly file: string;
  /** The absolute paths of that file and of those that it extends. */
  readonly files: readonly string[];
  /** Of their text, and of the assignments. */
  readonly checksum: string;
  /** The absolute folder that the config's paths are relative to. */
  readonly root: string;
  readonly namespace: string;
  readonly stages: readonly Stage[];
  readonly operators: readonly Operator[];
  readonly placeOf: (...path: Path) => Place;
};

/** Reads and checks bindata.yaml, with each KEY=VALUE on top of it. Throws an InputError with every problem. */
export function loadConfig(file: string = CONFIG_FILE, assignments: readonly string[] = []): LoadedConfig {
  const bytes = readInput(file, file, 'Run "bindata init" to start one, or name yours with --config.');
  return parseConfig(decodeText(bytes, file), file, assignments);
}

function operatorsOf(config: Config, file: string, lastStage: string, placeOf: LoadedConfig['placeOf']): Operator[] {
  const { defaults = {}, pinImages, version } = config;
  const envAt = (level: OperatorSettings, ...path: Path): JsonObject[] =>
    envOf(level, { file, version }, (...rest) => placeOf(...path, ...rest));
  const sharedEnv = once(() => [...envAt(config), ...envAt(defaults, 'defaults')]);
  const sharedPatches = config.patches ?? [];
  const typed = (patch: Patch): Patch => ({ type: config.patchType, ...patch });
  return config.operators.map((own, index): Operator => {
    const inherits = (key: string | number): boolean => !(key in own) && key in defaults;
    const placeOfOwn = (...path: Path): Place =>
      placeOf(...(inherits(path[0] ?? '') ? ['defaults'] : ['operators', index]), ...path);
    const placeOfPatch = (place: number, rest: Path): Place =>
      place < sharedPatches.length
        ? placeOf('patches', place, ...rest)
        : placeOfOwn('patches', place - sharedPatches.length, ...rest);
    const settings = { stage: lastStage, pinImages, ...defaults, env: undefined, envFiles: undefined, ...own };
    return {
      settings: { ...settings, patches: [...sharedPatches, ...(settings.patches ?? [])].map(typed) },
      readEnv: () => mergeByName(sharedEnv(), envAt(own, 'operators', index)),
      placeOf: (...path) =>
        path[0] === 'patches' && typeof path[1] === 'number'
          ? placeOfPatch(path[1], path.slice(2))
          : placeOfOwn(...path),
      inherits,
    };
  });
}

export function parseConfig(text: string, file: string, assignments: readonly string[] = []): LoadedConfig {
  const { files, texts, ...written } = extended(text, file);
  const whole = assignments.reduce(withAssignment, written);
  const config = validateConfig(whole.value ?? null, { placeOf: whole.placeOf, whereTo });
  const placeOf = (...path: Path): Place => whole.placeOf(path);
  const stages = (config.stages ?? DEFAULT_STAGES).map(({ name, infrastructure = false }) => ({
    name,
    infrastructure,
  }));
  const operators = operatorsOf(config, file, stages.at(-1)?.name ?? '', placeOf);
  const namespace = config.namespace ?? `${config.name}-system`;
  const loaded = {
    config,
    file,
    files,
    checksum: sha256(stringifyJson([...texts, ...assignments])),
    root: dirname(resolve(file)),
    namespace,
    stages,
    operators,
    placeOf,
  };
  const problems = [stageProblems, operatorProblems, certificateProblems, controllerProblems, rangeProblems].flatMap(
    (check) => check(loaded),
  );
  if (problems.length > 0) throw new InputError(problems);
  return loaded;
}

function stageProblems({ stages, placeOf }: LoadedConfig): Problem[] {
  return stages.flatMap(({ name, infrastructure }, index): Problem[] => {
    const place = placeOf('stages', index);
    const earlier = stages.slice(0, index);
    const twin = earlier.find((other) => stageCondition(other.name) === stageCondition(name));
    if (twin) {
      const message = `stages "${twin.name}" and "${name}" would share the condition ${stageCondition(name)}`;
      return [{ ...place, message, remedy: 'Give each stage its own name.' }];
    }
    const ordinary = earlier.find((other) => !other.infrastructure);
    if (!infrastructure || !ordinary) return [];
    const message = `the infrastructure stage "${name}" comes after "${ordinary.name}", which is not one`;
    return [{ ...place, message, remedy: 'List the infrastructure stages first.' }];
  });
}

function operatorProblems({ operators, stages, config, placeOf }: LoadedConfig): Problem[] {
  const stageNames = stages.map(({ name }) => name);
  const names = config.operators.map(({ name }) => name);
  const unknownStage = (stage: string | undefined, place: Place): Problem[] =>
    stage === undefined || stageNames.includes(stage)
      ? []
      : [{ ...place, message: `there is no stage "${stage}"`, remedy: suggest(stage, stageNames) }];
  const repeated = operators
    .filter(({ settings }, index) => names.indexOf(settings.name) < index)
    .map((operator) => ({
      ...operator.placeOf('name'),
      message: `two operators are named "${operator.settings.name}"`,
      remedy: 'Give each operator its own name.',
    }));
  return [
    ...unknownStage(config.defaults?.stage, placeOf('defaults', 'stage')),
    ...config.operators.flatMap(({ stage }, index) => unknownStage(stage, placeOf('operators', index, 'stage'))),
    ...repeated,
  ];
}

function certificateProblems({ config: { certificates }, placeOf }: LoadedConfig): Problem[] {
  const { provider, issuerRef, days = DEFAULT_CERTIFICATE_DAYS, caDays = Infinity } = certificates ?? {};
  const at = (key: string, message: string, remedy: string): Problem => ({
    ...placeOf('certificates', key),
    message,
    remedy,
  });
  if (provider === 'openshift-service-ca') {
    return Object.keys(certificates ?? {})
      .filter((key) => key !== 'provider')
      .map((key) =>
        at(key, `${key} has no meaning for the provider ${provider}`, 'Remove it, or use the provider cert-manager.'),
      );
  }
  if (issuerRef && caDays < Infinity)
    return [at('caDays', 'caDays has no meaning beside issuerRef', 'Remove one of them.')];
  // A CA is renewed with a third of its life left, and each bundle has to get the new one before that is over.
  const message = `a CA of ${caDays} days could end before a certificate of ${days} days that it has signed`;
  return caDays < 3 * days ? [at('caDays', message, `Make it at least ${3 * days}, or lower "days".`)] : [];
}

/** An image with a variable is left for Flux or envsubst to complete. */
function controllerProblems({ config: { controller }, placeOf }: LoadedConfig): Problem[] {
  const image = controller?.image;
  if (image === undefined || image.includes('$') || (parseReference(image) && !image.includes('://'))) return [];
  const remedy = 'Write it as registry/repository, in lower case and without a scheme.';
  return [{ ...placeOf('controller', 'image'), message: 'controller.image is not an image reference', remedy }];
}

function rangeProblems({ config: { upgradeFrom }, placeOf }: LoadedConfig): Problem[] {
  if (upgradeFrom === undefined || isRange(upgradeFrom)) return [];
  const remedy = 'Write it as 1.4.0, 1.x or ">=1.4 <2".';
  return [{ ...placeOf('upgradeFrom'), message: 'upgradeFrom is not a range of versions', remedy }];
}
