selvage_sources(sources)
selvage_library(output ${sources})
target_link_libraries(selvage_output PUBLIC selvage::config selvage::dg selvage::io selvage::comm
                      PRIVATE PkgConfig::xxhash Threads::Threads)
