// Runs Luau's analyzer over files on disk, following relative requires.

#include "Luau/BuiltinDefinitions.h"
#include "Luau/Config.h"
#include "Luau/ConfigResolver.h"
#include "Luau/ExperimentalFlags.h"
#include "Luau/Frontend.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

std::optional<std::string> readFile(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) return std::nullopt;
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

std::string diagnostic(const std::string& path, const Luau::Location& at, const std::string& message) {
    return path + ":" + std::to_string(at.begin.line + 1) + ":" + std::to_string(at.begin.column + 1) + ": " +
           message + "\n";
}

// A module's name is its normalised path.
struct Files : Luau::FileResolver {
    std::optional<Luau::SourceCode> readSource(const Luau::ModuleName& name) override {
        auto text = readFile(name);
        if (!text) return std::nullopt;
        return Luau::SourceCode{*text, Luau::SourceCode::Module};
    }

    std::optional<Luau::ModuleInfo> resolveModule(const Luau::ModuleInfo* from, Luau::AstExpr* argument,
                                                  const Luau::TypeCheckLimits&) override {
        auto* literal = argument->as<Luau::AstExprConstantString>();
        if (!from || !literal) return std::nullopt;
        std::string request(literal->value.data, literal->value.size);
        // An init file stands for its folder.
        fs::path file = from->name;
        fs::path module = file.stem() == "init" ? file.parent_path() : file.parent_path() / file.stem();
        bool inside = request.rfind("@self/", 0) == 0;
        fs::path folder = inside ? module : module / "..";
        std::string relative = inside ? request.substr(6) : request;
        for (const char* ending : {".luau", "/init.luau", ""}) {
            fs::path path = (folder / (relative + ending)).lexically_normal();
            if (fs::is_regular_file(path)) return Luau::ModuleInfo{path.generic_string()};
        }
        return Luau::ModuleInfo{request};
    }
};

// Sets the analyzer up as Luau's released tools do, and keeps a file from opting out of strict mode.
void configure() {
    // luau-analyze leaves the internal assertions in, and by default one that fails is a bare trap.
    Luau::assertHandler() = [](const char*, const char*, int, const char*) { return 0; };
    for (auto* flag = Luau::FValue<bool>::list; flag; flag = flag->next) {
        std::string_view name = flag->name;
        bool released = name.substr(0, 4) == "Luau" && !Luau::isAnalysisFlagExperimental(flag->name);
        if (released || name == "LuauSolverV2" || name == "DebugLuauForceStrictMode") flag->value = true;
    }
}

// Returns the file's diagnostics. With none, its declarations have been added.
std::string declare(Luau::Frontend& frontend, const std::string& path) {
    auto result =
        frontend.loadDefinitionFile(frontend.globals, frontend.globals.globalScope, readFile(path).value(), path, false);
    std::string errors;
    for (const auto& error : result.parseResult.errors)
        errors += diagnostic(path, error.getLocation(), error.getMessage());
    if (result.module)
        for (const auto& error : result.module->errors) errors += diagnostic(path, error.location, toString(error));
    return errors;
}

// One file may use another's types, so those that fail are tried again while others still load.
std::string declareAll(Luau::Frontend& frontend, const Paths& paths) {
    Paths failed;
    std::string errors;
    for (const auto& path : paths) {
        std::string found = declare(frontend, path);
        if (!found.empty()) failed.push_back(path);
        errors += found;
    }
    return failed.size() < paths.size() ? declareAll(frontend, failed) : errors;
}

std::string check(const Paths& definitions, const Paths& sources) {
    configure();
    Files files;
    Luau::NullConfigResolver config;
    config.defaultConfig.mode = Luau::Mode::Strict;
    Luau::Frontend frontend(Luau::SolverMode::New, &files, &config);
    Luau::registerBuiltinGlobals(frontend, frontend.globals);
    std::string errors = declareAll(frontend, definitions);
    if (!errors.empty()) return errors;
    Luau::freeze(frontend.globals.globalTypes);

    for (const auto& path : sources) frontend.queueModuleCheck(path);
    for (const auto& path : frontend.checkQueuedModules())
        if (auto result = frontend.getCheckResult(path, false))
            for (const auto& error : result->errors) errors += diagnostic(path, error.location, toString(error));
    return errors;
}

}  // namespace

// Prints each error as `file:line:column: message`, and returns whether there were none.
extern "C" bool check_files(const char* const* paths, size_t count) noexcept try {
    Paths definitions, sources;
    for (size_t index = 0; index < count; ++index) {
        fs::path path = fs::path(paths[index]).lexically_normal();
        if (!readFile(path.string())) throw std::runtime_error("cannot read " + path.string());
        (path.stem().extension() == ".d" ? definitions : sources).push_back(path.generic_string());
    }
    std::string errors = check(definitions, sources);
    std::cerr << errors;
    return errors.empty();
} catch (const std::exception& error) {
    std::cerr << "luau-check: " << error.what() << "\n";
    return false;
}
