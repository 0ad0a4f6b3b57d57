// A study file's `when` and `otherwise`, and its expressions as the rules of a space.
#pragma once

#include "study/file/settings.h"
#include "study/recipe/recipe.h"
#include "study/space/space.h"

namespace perfcast::study {

// Throws BadInput if it reads any other name.
Expression read_expression(const Setting& setting, const std::vector<std::string>& names);

// `words` are all that the parameters may be; any other in an expression gets a warning. Both throw BadInput.
std::vector<Rule> read_rules(const Setting& file, const std::vector<std::string>& names,
                             const std::vector<std::string>& words, const base::Warn& warn);
void read_conditions(const Setting& file, std::vector<Parameter>& parameters,
                     const std::vector<std::string>& words, const base::Warn& warn);

// Warns of each parameter that no configuration has, unless --param has chosen another branch.
void check_conditions(const Setting& file, const Space& space, const base::Params& fixed,
                      const base::Warn& warn);

// Throws BadInput if the expression needs a parameter that may be absent, before a trial would find that out.
void check_has_value(const Setting& setting, const Expression& expression, const Space& space);

// Tells the recipe which parameters may be absent, and what its lines then get.
void note_conditions(const Space& space, Recipe& recipe);

}  // namespace perfcast::study
