import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fields, listOf, text, withDefault } from '../../core/json/view.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { basicAuthorization } from '../../io/authorization.ts';
import { ignoringErrors } from '../../io/files.ts';
import { helmConfigFolder } from '../../io/user-folders.ts';

const storedView = fields({
  repositories: listOf(fields({ url: withDefault(text, ''), username: withDefault(text, ''), password: text })),
});

/** The login that "helm repo add" stored for a repository. */
export function helmAuthorization(repository: string): string | undefined {
  const file = process.env['HELM_REPOSITORY_CONFIG'] || join(helmConfigFolder(), 'repositories.yaml');
  // Most repositories are public, and a private one will say that it wants credentials.
  const { repositories } = storedView(ignoringErrors(() => parseYaml(readFileSync(file, 'utf8'), file)[0]?.value));
  const entry = repositories.find(({ url }) => url.replace(/\/$/, '') === repository.replace(/\/$/, ''));
  return entry?.password ? basicAuthorization(entry.username, entry.password) : undefined;
}
